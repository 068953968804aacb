//! The second-order Taylor expansion of a sum of influences.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use npcgrid_protocol::falloff::Exponents;
use npcgrid_protocol::field::Polynomial;

use super::sources::Sources;

/// A field about the origin.
pub(super) struct FarField {
    pub(super) polynomial: Polynomial,
    /// The distance to the nearest source, where the series stops converging.
    pub(super) nearest_metres: f32,
}

/// Expands the field of `sources` about the point that their places count from.
///
/// With `(u, v)` a source's place, `s` its softened squared distance and `n = decay + 1`, the pull
/// is `g·(u, v)`. Each derivative brings down a factor: `h = g·n/s`, then `k = h·(n + 2)/s`.
#[inline(always)]
pub(super) fn expand<S: Simd>(
    simd: S,
    sources: &Sources,
    exponents: Exponents,
    softening_squared: f32,
) -> FarField {
    let mut sums = [f32x8::splat(simd, 0.0); 9];
    let mut nearest = f32x8::splat(simd, f32::INFINITY);
    for first in sources.vectors() {
        let lanes = sources.lanes(simd, first);
        let (u, v, s) = (lanes.x, lanes.y, lanes.distance_squared() + softening_squared);
        let per_s = s.recip();
        let g = exponents.gain(lanes.weight, lanes.decay, s);
        let h = g * (lanes.decay + 1.0) * per_s;
        let k = h * (lanes.decay + 3.0) * per_s;
        let (kuu, kvv) = (k * u * u, k * v * v);
        let terms = [
            g * u,
            g * v,
            h * u * u - g,
            h * u * v,
            h * v * v - g,
            u * (kuu - h * 3.0),
            v * (kuu - h),
            u * (kvv - h),
            v * (kvv - h * 3.0),
        ];
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum += term;
        }
        nearest = lanes.weight.simd_ne(0.0).select(nearest.min(s), nearest);
    }
    let mut polynomial = Polynomial::default();
    for (term, sum) in polynomial.0.iter_mut().zip(sums) {
        *term = sum.reduce_sum();
    }
    FarField { polynomial, nearest_metres: nearest.reduce_min().sqrt() }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use npcgrid_protocol::Vec2;
    use npcgrid_protocol::falloff::Falloff;
    use serde_json::Value;

    use super::*;

    fn number(value: &Value) -> f64 {
        value.as_f64().unwrap()
    }

    fn vector(value: &Value) -> Vec2 {
        Vec2::new(number(&value[0]) as f32, number(&value[1]) as f32)
    }

    fn check(case: &Value, far: &FarField) {
        let scale = |order: usize| number(&case["scale"][order]);
        let [x, y, xx, xy, yy, xxx, xxy, xyy, yyy] = far.polynomial.0;
        let a = [x, xx, xy, xxx / 2.0, xyy / 2.0, xxy];
        let b = [y, xy, yy, xxy / 2.0, yyy / 2.0, xyy];
        for (name, terms) in [("A", a), ("B", b)] {
            for (index, (got, order)) in terms.into_iter().zip([0, 1, 1, 2, 2, 2]).enumerate() {
                let error = (f64::from(got) - number(&case[name][index])).abs();
                assert!(error <= 1e-5 * scale(order), "{name}{index} of case {}", case["id"]);
            }
        }
        for probe in case["probes"].as_array().unwrap() {
            let error = far.polynomial.at(vector(&probe["delta"])) - vector(&probe["taylor"]);
            assert!(f64::from(error.length()) <= 2e-5 * scale(0), "probe of case {}", case["id"]);
        }
        assert!((f64::from(far.nearest_metres) / number(&case["nearest"]) - 1.0).abs() < 1e-6);
    }

    #[test]
    fn coefficients_match_sixty_digit_numerical_derivatives() {
        let reference: Value =
            serde_json::from_str(include_str!("../../tests/data/taylor.json")).unwrap();
        let cases = reference["cases"].as_array().unwrap();
        assert_eq!(cases.len(), 40);
        for case in cases {
            let (mut sources, mut falloffs) = (Sources::default(), Vec::new());
            for source in case["sources"].as_array().unwrap() {
                let [x, y, weight, decay] = ["x", "y", "W", "m"].map(|k| number(&source[k]) as f32);
                sources.push(Vec2::new(x, y) - vector(&case["subject"]), Falloff { weight, decay });
                falloffs.push(Falloff { weight, decay });
            }
            for exponents in [Exponents::of(falloffs), Exponents::Fractional] {
                check(
                    case,
                    &dispatch!(Level::new(), simd => expand(simd, &sources, exponents, 0.0)),
                );
            }
        }
    }
}
