// Generated pages for the benchmarks.

export const COUNTER_HTML = `<p><button onclick="this.parentNode.nextSibling.textContent = 'Clicks so far: ' + (window.clicks = (window.clicks ?? 0) + 1)">Count</button></p><p>None yet</p>`;
export const ADD_TOOL_HTML = `<script>document.modelContext?.registerTool({
  name: 'add', description: 'Adds two numbers', annotations: {readOnlyHint: true},
  inputSchema: {type: 'object', properties: {a: {type: 'number'}, b: {type: 'number'}}, required: ['a', 'b']},
  execute: async ({a, b}) => ({sum: a + b}),
})</script>`;

export const ANIMATION_HTML = `<p id=mover>Moving</p><script>(function move(time) {
  mover.style.marginLeft = (time % 999) / 9 + 'px';
  requestAnimationFrame(move);
})(0)</script>`;

const generateLines = (count, createLine) => Array.from({ length: count }, (_, n) => createLine(n + 1)).join('\n');
const WORDS = 'river stone meadow lantern harbour winter orchard signal timber copper valley thread'.split(' ');
const generateWords = (seed, count) =>
  generateLines(count, (n) => WORDS[(seed * 7 + n * n) % WORDS.length]).replaceAll('\n', ' ');

export const createTableHtml = (rowCount) =>
  `<title>Orders</title><table><tr><th>Order<th>Customer<th>Total<th>Status<th>Action
  ${generateLines(rowCount, (n) => `<tr><td>#${10_000 + n}<td><a href="/customers/${n}">Customer ${n}</a><td>$${(n * 37) % 900}.50<td>${n % 3 ? 'Paid' : 'Open'}<td><button>Edit</button>`)}</table><p>End of page`;

export const createArticleHtml = (sectionCount) =>
  `<title>Article</title><nav><ul>${generateLines(40, (n) => `<li><a href="/topic/${n}">${generateWords(n, 2)}</a>`)}</ul></nav><main>
  ${generateLines(sectionCount, (n) => `<section><h2>Part ${n}</h2>${generateLines(3, (p) => `<p>${generateLines(4, (s) => `${generateWords(n + p + s, 12)} <a href="/w/${n}/${p}/${s}"><span>${generateWords(s + n, 2)}</span></a>.`)}`)}</section>`)}</main><p>End of page`;

/** The price is written by a script, so the page must really be loaded. */
export const createProductHtml = (n) =>
  `<title>Product ${n}</title><h1>Product ${n}</h1><p>${generateWords(n, 40)}<p id=p><script>p.className = 'price'; p.textContent = '$' + ${n} + '.99'</script>`;
