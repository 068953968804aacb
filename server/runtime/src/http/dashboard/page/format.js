// Numbers as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} value */
export const count = (value) => whole.format(value);

/** @param {number} value */
export const figure = (value) => rough.format(value);

/**
 * @param {number} value
 * @param {string} noun
 */
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 1) return `${figure(seconds)} s`;
  if (seconds >= 1e-3 || seconds === 0) return `${figure(seconds * 1e3)} ms`;
  return `${count(seconds * 1e6)} µs`;
}

/** @param {number} bytes A second. */
export function bandwidth(bytes) {
  if (bytes >= 1e6) return `${figure(bytes / 1e6)} MB/s`;
  return bytes >= 1e3 ? `${figure(bytes / 1e3)} kB/s` : `${count(bytes)} B/s`;
}

/**
 * In the game's own units.
 * @param {number} metres
 * @param {number} unit
 */
export function length(metres, unit) {
  return `${figure(metres * unit)} ${unit === 1 ? "m" : "units"}`;
}

/**
 * In the game's own units, to a tenth of a metre.
 * @param {number[]} metres
 * @param {number} unit
 */
export function point(metres, unit) {
  const decimals = Math.max(0, Math.ceil(1 - Math.log10(unit)));
  return metres.map((at) => (at * unit).toFixed(decimals)).join(", ");
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is at least `value`.
 * @param {number} value
 */
export function roundUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * ([1, 2, 5].find((step) => step * decade >= value) ?? 10);
}
