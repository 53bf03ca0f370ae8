// Choosing the view from the page's address, the list of files, search and the theme.

const [main, details, fileList, search, themeButton] = ['main', 'details', 'files', 'search', 'theme'].map(id => document.getElementById(id));
/** The number of the file whose source is in view. */
let shownFile = null;

function showView(number, view) {
  shownFile = number;
  main.replaceChildren(view);
  main.scrollTop = 0;
  details.replaceChildren();
  for (const entry of fileList.children) entry.ariaCurrent = entry.hash === (number === null ? '' : `#file=${number}`) ? 'page' : null;
}

function showFile(number, site, lineNumber) {
  if (shownFile !== number) showView(number, sourceView(number));
  const file = loadFile(number);
  main.querySelectorAll('.chosen').forEach(element => element.classList.remove('chosen'));
  if (site) details.replaceChildren(...siteDetails(file, site), ...bytecode(file, site));
  details.scrollTop = 0;
  const line = document.getElementById(`line${lineNumber}`);
  if (!line) return;
  line.classList.add('chosen');
  line.querySelectorAll('.mark').forEach(mark => mark.classList.toggle('chosen', mark.site === site));
  const { top, bottom } = main.getBoundingClientRect();
  const { y } = line.getBoundingClientRect();
  if (y < top + 50 || y > bottom - 30) line.scrollIntoView({ block: 'center' });
}

function followAddress() {
  const [kind, numbers = ''] = location.hash.slice(1).split('=');
  const [number, second, third] = numbers.split('.').map(Number);
  if (kind === 'search' && search.value) {
    showView(null, searchSheet(search.value));
  } else if (!['file', 'line', 'site'].includes(kind) || !overview.files[number]) {
    showView(null, overviewSheet());
  } else {
    const { sites, routines } = loadFile(number);
    const site = (kind === 'site' && routines[second]?.sites[third])
      || (kind === 'line' && mostNotable(sites.filter(({ line }) => line === second)))
      || mostNotable(sites);
    showFile(number, site, kind === 'line' ? second : site?.line);
  }
}

function listFiles() {
  const entries = [...overview.files.entries()].sort(([, first], [, second]) => second.slow - first.slow || second.runs - first.runs);
  fileList.append(link('#', make('b', 'Overview')));
  for (const [number, { path, runs, hits, slow }] of entries) {
    const shares = meter(['specialized', hits / (hits + slow)], ['unspecialized', slow / (hits + slow)]);
    const entry = link(`#file=${number}`, make('span.clipped', make('bdi', path)), make('small', shares, brief(runs)));
    entry.title = `${path}: ${exact(runs)} instructions, ${exact(slow)} slow`;
    fileList.append(entry);
  }
}

function setTheme(isDark) {
  document.documentElement.classList.toggle('dark', isDark);
  themeButton.textContent = isDark ? 'Light theme' : 'Dark theme';
  themeButton.onclick = () => setTheme(!isDark);
}

search.oninput = () => {
  if (location.hash === '#search') followAddress();
  else location.hash = '#search';
};
addEventListener('keydown', event => {
  if (event.key === '/' && event.target !== search) {
    event.preventDefault();
    search.select();
  }
});
addEventListener('hashchange', followAddress);
document.getElementById('command').textContent = overview.title;
document.title = `${overview.title} - ${document.title}`;
setTheme(matchMedia('(prefers-color-scheme: dark)').matches);
listFiles();
followAddress();
