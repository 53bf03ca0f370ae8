// The view of one file: its source coloured by expression, and beside it a site's details and bytecode.

const LINES_IN_A_BLOCK = 100;
const SEVERITY = { cold: 0, specialized: 1, mixed: 2, unspecialized: 3 };

const busiestRuns = sites => sites.reduce((most, site) => Math.max(most, site.runs), 1);

/** For each character, the innermost site that covers it. Of several with one span, the worst shows. */
function innermostSites(file) {
  const severity = site => SEVERITY[site.findings.verdict];
  const sites = file.sites.filter(site => site.findings);
  sites.sort((first, second) => (second.end - second.start) - (first.end - first.start) || severity(first) - severity(second));
  const owners = new Array(file.text.length).fill(null);
  for (const site of sites) owners.fill(site, site.start, site.end);
  return owners;
}

function markFor(site, text, busiest) {
  const { verdict } = site.findings;
  const mark = make(`span.mark.${verdict}`, text);
  mark.style.setProperty('--weight', verdict === 'cold' ? 0.1 : 0.08 + 0.34 * (Math.log(site.runs) / Math.log(busiest + 1)) ** 2);
  mark.title = `${verdict}, ${exact(site.runs)} runs`;
  mark.site = site;
  return mark;
}

/** The text of the line that starts at `start`, cut wherever its site changes. Indentation belongs to none. */
function colouredLine(text, start, owners, busiest) {
  let from = text.length - text.trimStart().length;
  const code = make('code', text.slice(0, from));
  for (let to = from + 1; to <= text.length; to++) {
    const site = owners[start + from];
    if (to === text.length || owners[start + to] !== site) {
      code.append(site ? markFor(site, text.slice(from, to), busiest) : text.slice(from, to));
      from = to;
    }
  }
  return code;
}

function sourceView(number) {
  const file = loadFile(number);
  const [owners, busiest, lineRuns] = [innermostSites(file), busiestRuns(file.sites), []];
  for (const { line, runs } of file.sites) lineRuns[line] = Math.max(lineRuns[line] ?? 0, runs);
  const legend = ['specialized', 'mixed', 'unspecialized', 'cold'].map(badge);
  const view = make('div', make('div.heading', make('b.clipped', overview.files[number].path), legend));
  let start = 0;
  file.text.replace(/\n$/, '').split('\n').forEach((text, index) => {
    if (index % LINES_IN_A_BLOCK === 0) view.append(make('div.lines'));
    const runs = lineRuns[index + 1];
    const heat = make('span.number.heat', runs > 0 && brief(runs));
    if (runs) heat.style.setProperty('--share', `${100 * runs / busiest}%`);
    const line = make(runs ? 'div.line' : 'div.line.idle', heat, make('span.number', index + 1), colouredLine(text, start, owners, busiest));
    line.id = `line${index + 1}`;
    view.lastChild.append(line);
    start += text.length + 1;
  });
  view.onclick = ({ target }) => {
    if (target.site && getSelection().isCollapsed) location.hash = siteAddress(target.site.place);
  };
  return view;
}

function siteDetails(file, { opcode, line, start, end, runs, findings }) {
  const tally = rows => make('table', rows.map(([label, count]) => make('tr', make('td', label), make('td.number', exact(count)))));
  const excerpt = file.text.slice(start, Math.min(end, start + 200)).replace(/\s+/g, ' ');
  const parts = [make('h3', line ? `Line ${line}` : 'No line'), make('p', make('code', excerpt)), make('p', findings && badge(findings.verdict), ' ', make('code.faint', opcode))];
  if (!findings) {
    return [...parts, make('p', runs ? `It ran ${exact(runs)} times, and has nothing to specialize.` : 'It never ran.')];
  } else if (findings.advice) {
    parts.push(make('h3', 'Why'), make('p', findings.advice[0]), make('h3', 'What to change'), make('p', findings.advice[1]));
  }
  parts.push(make('h3', 'Runs'), tally([['Specialized', findings.hits], ['Specialized, but the guard failed', findings.misses], ['Generic', findings.generic]]));
  if (findings.types.length > 0) {
    parts.push(make('h3', 'Types seen in slow runs'), tally(findings.types.map(([types, count]) => [make('code', types), count])));
  }
  return parts;
}

function bytecode(file, chosen) {
  const [fileNumber, routineNumber] = chosen.place;
  const picker = make('select', file.routines.map(routine => make('option', `${routine.name} (line ${routine.line})`)));
  picker.selectedIndex = routineNumber;
  picker.ariaLabel = 'Function';
  picker.onchange = () => { location.hash = siteAddress([fileNumber, picker.selectedIndex, 0]); };
  const rows = file.routines[routineNumber].sites.map(site => {
    const row = linkedRow(siteAddress(site.place),
      make('td.number.faint', site.place[2]), make('td.number', site.runs > 0 && brief(site.runs)),
      make('td', link(siteAddress(site.place), make(site.findings ? `span.mark.${site.findings.verdict}` : 'span', site.opcode)), ' ', make('span.faint', site.operands)));
    row.classList.toggle('chosen', site === chosen);
    return row;
  });
  return [make('h3', 'Bytecode'), picker, make('table.listing', rows)];
}

/** What a file opens at: its costliest slow site, or else its busiest. */
function mostNotable(sites) {
  const cost = ({ findings }) => (findings?.advice ? slowRuns(findings) : 0);
  return sites.reduce((best, site) => ((cost(site) - cost(best) || site.runs - best.runs) > 0 ? site : best), sites[0]);
}
