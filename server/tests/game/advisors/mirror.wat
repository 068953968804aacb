;; Its advice is its glimpse backwards, then "!", then its data. A glimpse that starts with one of
;; these capitals makes it fail instead: Trap, Loop, Grow, or Bad advice.
(module
  (memory (export "memory") 4)
  (global $data_length (mut i32) (i32.const 0))

  (func (export "reserve") (param i32) (result i32) (i32.const 0x20000))

  (func (export "reserve_data") (param $length i32) (result i32)
    (global.set $data_length (local.get $length))
    (i32.const 0x1f000))

  (func $stumble unreachable)

  (func $advise (export "advise") (param $place i32) (param $length i32) (result i64)
    (local $first i32) (local $end i32)
    (local.set $first (i32.load8_u (local.get $place)))
    (if (i32.eq (local.get $first) (i32.const 0x54)) (then (call $stumble)))
    (if (i32.eq (local.get $first) (i32.const 0x4c)) (then (loop $ever (br $ever))))
    (if (i32.eq (local.get $first) (i32.const 0x47))
      (then (drop (memory.grow (i32.const 20000))) unreachable))
    (if (i32.eq (local.get $first) (i32.const 0x42)) (then (return (i64.const -1))))

    (loop $next
      (if (local.get $length)
        (then
          (local.set $length (i32.sub (local.get $length) (i32.const 1)))
          (i32.store8 (local.get $end) (i32.load8_u (i32.add (local.get $place) (local.get $length))))
          (local.set $end (i32.add (local.get $end) (i32.const 1)))
          (br $next))))
    (i32.store8 (local.get $end) (i32.const 0x21))
    (local.set $end (i32.add (local.get $end) (i32.const 1)))
    (memory.copy (local.get $end) (i32.const 0x1f000) (global.get $data_length))
    (i64.extend_i32_u (i32.add (local.get $end) (global.get $data_length)))))
