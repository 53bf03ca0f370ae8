//! The gamma function, by Lanczos's approximation with the parameters that give CPython's results.
//! Both functions give a NaN at a pole.

use std::f64::consts::PI;

const G: f64 = 6.024_680_040_776_73;
const NUMERATOR: [f64; 13] = [
    23531376880.41076,
    42919803642.6491,
    35711959237.35567,
    17921034426.03721,
    6039542586.352028,
    1439720407.3117216,
    248874557.86205417,
    31426415.585400194,
    2876370.6289353725,
    186056.26539522348,
    8071.672002365816,
    210.82427775157936,
    2.5066282746310002,
];
const DENOMINATOR: [f64; 13] = [
    0.0,
    39916800.0,
    120543840.0,
    150917976.0,
    105258076.0,
    45995730.0,
    13339535.0,
    2637558.0,
    357423.0,
    32670.0,
    1925.0,
    66.0,
    1.0,
];

fn lanczos_sum(x: f64) -> f64 {
    // A large argument is divided out, so that neither polynomial overflows.
    let evaluate = |terms: &[f64]| match x < 5.0 {
        true => terms.iter().rfold(0.0, |sum, term| sum * x + term),
        false => terms.iter().fold(0.0, |sum, term| sum / x + term),
    };
    evaluate(&NUMERATOR) / evaluate(&DENOMINATOR)
}

/// `sin(PI * x)` for a positive `x`, accurate near its zeros.
fn sin_pi(x: f64) -> f64 {
    let turn = x % 2.0;
    match (2.0 * turn).round() as u8 {
        0 => (PI * turn).sin(),
        1 => (PI * (turn - 0.5)).cos(),
        2 => (PI * (1.0 - turn)).sin(),
        3 => -(PI * (turn - 1.5)).cos(),
        _ => (PI * (turn - 2.0)).sin(),
    }
}

pub fn gamma(x: f64) -> f64 {
    let magnitude = x.abs();
    match x {
        _ if x.is_nan() || x <= 0.0 && x == x.floor() => return f64::NAN,
        ..=23.0 if x == x.floor() => return (1..x as u32).map(f64::from).product(),
        _ if magnitude < 1e-20 => return 1.0 / x,
        ..-200.0 => return 0.0 / -sin_pi(magnitude),
        200.0.. => return f64::INFINITY,
        _ => {}
    }
    let shifted = magnitude + (G - 0.5);
    let rounding = if magnitude > G - 0.5 { shifted - magnitude - (G - 0.5) } else { shifted - (G - 0.5) - magnitude };
    let correction = rounding * G / shifted;
    // A large power is applied in two halves, so that it does not overflow before the result does.
    let powers = match magnitude < 140.0 {
        true => [shifted.powf(magnitude - 0.5), 1.0],
        false => [shifted.powf(magnitude / 2.0 - 0.25); 2],
    };
    if x < 0.0 {
        let reflected = -PI / sin_pi(magnitude) / magnitude * shifted.exp() / lanczos_sum(magnitude);
        (reflected - correction * reflected) / powers[0] / powers[1]
    } else {
        let scaled = lanczos_sum(magnitude) / shifted.exp();
        (scaled + correction * scaled) * powers[0] * powers[1]
    }
}

pub fn log_gamma(x: f64) -> f64 {
    let magnitude = x.abs();
    match x {
        _ if !x.is_finite() => return magnitude,
        ..=2.0 if x == x.floor() => return if x > 0.0 { 0.0 } else { f64::NAN },
        _ if magnitude < 1e-20 => return -magnitude.ln(),
        _ => {}
    }
    let result = lanczos_sum(magnitude).ln() - G + (magnitude - 0.5) * ((magnitude + G - 0.5).ln() - 1.0);
    if x < 0.0 { PI.ln() - sin_pi(magnitude).abs().ln() - magnitude.ln() - result } else { result }
}
