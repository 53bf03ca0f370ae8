//! Draws the groups' means as an SVG bar chart.

use super::contest::{Role, Summary};

const WIDTH: f64 = 760.0;
/// Where the bars start, and the room for the longest. Its label follows it.
const LEFT: f64 = 150.0;
const LONGEST: f64 = 390.0;
const TOP: f64 = 60.0;
const BAR_PITCH: f64 = 18.0;
const GROUP_GAP: f64 = 14.0;

pub fn draw(summaries: &[Summary]) -> String {
    let means = summaries.iter().flat_map(|summary| &summary.means).filter_map(|(_, mean)| *mean);
    let scale = LONGEST / means.map(|mean| mean.speed).fold(1.0, f64::max);
    let (mut bars, mut labels, mut top) = (String::new(), String::new(), TOP);
    let mut label = |x: f64, y: f64, class: &str, text: &str| {
        labels += &format!("<text x='{x:.1}' y='{y:.1}' class='{class}'>{text}</text>\n");
    };
    let baseline = LEFT + scale;
    label(16.0, 24.0, "title", "Speed against CPython 3.14: geometric means, longer is faster");
    label(baseline, TOP - 12.0, "middle", "CPython 3.14");
    for summary in summaries {
        label(LEFT - 10.0, top + 11.0, "group", &summary.group);
        for (interpreter, mean) in &summary.means {
            let length = mean.map_or(0.0, |mean| mean.speed * scale);
            let class = if interpreter.role == Role::Subject { "subject" } else { "peer" };
            bars += &format!("<rect x='{LEFT}' y='{top}' width='{length:.1}' height='14' class='{class}'/>\n");
            let text = match mean {
                Some(mean) => format!("{:.2}x {}{}", mean.speed, interpreter.name, mean.note()),
                None => format!("{} failed", interpreter.name),
            };
            label((LEFT + length).max(baseline) + 6.0, top + 11.0, "bar", &text);
            top += BAR_PITCH;
        }
        top += GROUP_GAP;
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{top}' viewBox='0 0 {WIDTH} {top}' role='img'>
<title>Speed against CPython 3.14</title>
<style>
text {{ font: 12px sans-serif; fill: #1f2328 }}
.title {{ font-size: 14px; font-weight: bold }}
.group {{ font-weight: bold; text-anchor: end }}
.middle {{ text-anchor: middle }}
.subject {{ fill: #0b66c3 }}
.peer {{ fill: #aab2bb }}
</style>
<rect width='100%' height='100%' fill='white'/>
{bars}<path d='M{baseline:.1} {}V{}' stroke='#1f2328' stroke-dasharray='3 3'/>
{labels}</svg>
",
        TOP - 8.0,
        top - GROUP_GAP,
    )
}

#[cfg(test)]
mod tests {
    use super::super::contest::Interpreter;
    use super::super::table::Mean;
    use super::*;

    #[test]
    fn bars_are_as_long_as_the_speeds() {
        let entry = |name, role, speed, missing| {
            (Interpreter::new(name, role, "".as_ref()), Some(Mean { speed, memory: 1.0, missing }))
        };
        let means = vec![entry("pyvm", Role::Subject, 3.0, 0), entry("PyPy", Role::Peer, 1.0, 2)];
        let chart = draw(&[Summary { group: "apps".into(), means, failures: 0 }]);
        assert!(chart.contains("width='390.0' height='14' class='subject'"), "{chart}");
        assert!(chart.contains("width='130.0' height='14' class='peer'"), "{chart}");
        assert!(chart.contains(">1.00x PyPy (2 failed)<"), "{chart}");
    }
}
