// The report's data, and the pieces that its views are built from.

const readBlock = id => JSON.parse(document.getElementById(id).textContent);
const overview = readBlock('overview');
const loadedFiles = new Map();

/** A file's text, its functions, and all their sites. */
function loadFile(number) {
  if (!loadedFiles.has(number)) {
    const file = readBlock(`file${number}`);
    file.routines.forEach((routine, routineNumber) => {
      routine.sites = routine.rows.map(([opcode, operands, line, start, end, runs, findings], index) => (
        { opcode, operands, line, start, end, runs, findings, place: [number, routineNumber, index] }
      ));
    });
    file.sites = file.routines.flatMap(routine => routine.sites);
    loadedFiles.set(number, file);
  }
  return loadedFiles.get(number);
}

/** An element, as in `make('td.number', ...)`. A child that is a string is always text, never markup. */
function make(kind, ...children) {
  const [tag, ...classes] = kind.split('.');
  const element = document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const child of children.flat()) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const exact = count => count.toLocaleString('en');
const brief = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;
const percent = (part, whole) => `${(Math.floor(1000 * part / Math.max(whole, 1)) / 10).toFixed(1)}%`;
const slowRuns = findings => findings.misses + findings.generic;
const siteAddress = place => `#site=${place.join('.')}`;
const badge = verdict => make(`span.mark.badge.${verdict}`, verdict);

function link(address, ...children) {
  return Object.assign(make('a', ...children), { href: address });
}

function linkedRow(address, ...cells) {
  const row = make('tr.link', ...cells);
  row.onclick = () => { location.hash = address; };
  return row;
}

/** A bar whose parts are given as [verdict, share of its width]. */
function meter(...parts) {
  return make('span.meter', parts.map(([verdict, share]) => {
    const part = make(`i.${verdict}`);
    part.style.width = `${100 * share || 0}%`;
    return part;
  }));
}

/** A table of the first `limit` items, with a button for the rest. */
function foldedTable(kind, headings, items, limit, makeRow) {
  const table = make(kind, headings.length > 0 && make('tr', headings), items.slice(0, limit).map(makeRow));
  const button = items.length > limit && make('button', `Show all ${exact(items.length)}`);
  if (button) {
    button.onclick = () => {
      table.append(...items.slice(limit).map(makeRow));
      button.remove();
    };
  }
  return make('div', table, button);
}
