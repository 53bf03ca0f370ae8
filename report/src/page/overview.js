// The first view: totals, the costliest sites and the opcode chart. And the results of a search.

const MOST_MATCHES = 500;

function costlyRow({ place, routine, line, excerpt, findings }) {
  const [reason, change] = findings.advice;
  return linkedRow(
    siteAddress(place),
    make('td.number', make('b', exact(slowRuns(findings))), make('p', badge(findings.verdict))),
    make('td', link(siteAddress(place), make('code', excerpt || routine)),
      make('p.faint', `${overview.files[place[0]].path}:${line} in ${routine}`)),
    make('td', findings.types.slice(0, 3).map(([types]) => make('p', make('code', types)))),
    make('td', make('p', reason), make('p.faint', change)),
  );
}

function costliestSites() {
  if (overview.files.length === 0) {
    return make('p', 'No file of the project ran. Choose others with --report-files=GLOB.');
  } else if (overview.costliest.length === 0) {
    return make('p', 'Everything that ran often was specialized.');
  }
  const headings = [make('th.number', 'Slow runs'), ...['Where', 'Types seen', 'Why, and what to change'].map(text => make('th', text))];
  return foldedTable('table', headings, overview.costliest, 10, costlyRow);
}

function overviewSheet() {
  const opcodes = Object.entries(overview.opcodes).sort((first, second) => second[1] - first[1]);
  const total = sum(opcodes.map(([, runs]) => runs));
  const [runs, hits, slow] = ['runs', 'hits', 'slow'].map(key => sum(overview.files.map(file => file[key])));
  const figure = (value, label) => make('div', make('b', value), label);
  const bar = ([name, count]) => make('tr',
    make('td', make('code', name)), make('td', meter(['cold', count / opcodes[0][1]])),
    make('td.number', exact(count)), make('td.number.faint', percent(count, total)));
  return make('div.sheet',
    make('div.figures',
      figure(hits + slow ? percent(hits, hits + slow) : '-', 'of runs that could be specialized were'),
      figure(brief(slow), 'slow runs'),
      figure(brief(runs), `instructions in ${exact(overview.files.length)} ${overview.files.length === 1 ? 'file' : 'files'}`),
      figure(brief(total), 'in the whole run')),
    make('h2', 'Costliest unspecialized sites'), costliestSites(),
    make('h2', 'Opcodes of the whole run'), foldedTable('table.chart', [], opcodes, 20, bar));
}

function* matchesOf(query) {
  for (const [number, { path }] of overview.files.entries()) {
    if (path.toLowerCase().includes(query)) yield [`#file=${number}`, path, ''];
  }
  for (const [number, file] of overview.files.entries()) {
    file.lines ??= readBlock(`file${number}`).text.split('\n');
    for (const [index, line] of file.lines.entries()) {
      if (line.toLowerCase().includes(query)) {
        yield [`#line=${number}.${index + 1}`, `${file.path}:${index + 1}`, line.trim().slice(0, 200)];
      }
    }
  }
}

function searchSheet(query) {
  const rows = [];
  for (const [address, where, text] of matchesOf(query.toLowerCase())) {
    if (rows.push(linkedRow(address, make('td', link(address, where)), make('td', make('code', text)))) === MOST_MATCHES) break;
  }
  const count = rows.length === MOST_MATCHES ? `The first ${MOST_MATCHES} matches` : `${rows.length} ${rows.length === 1 ? 'match' : 'matches'}`;
  return make('div.sheet', make('h2', `${count} for “${query}”`), make('table', rows));
}
