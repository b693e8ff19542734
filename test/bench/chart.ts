// Charts each row's `ratio` (best peer / Reynard) and `target` on a logarithmic axis.

export function renderChart(rows) {
  const [left, width, rowHeight, top] = [310, 430, 26, 44];
  const ticks = [0.5, 1, 2, 4, 8, 16];
  const getX = (ratio) => left + (width * Math.log2(Math.min(Math.max(ratio, 0.5), 16) * 2)) / 5;
  const bottom = top + rows.length * rowHeight;
  const bars = rows.map(({ name, unit, ratio, target }, index) => {
    const y = top + index * rowHeight;
    const [from, to] = [getX(1), getX(ratio)].sort((a, b) => a - b);
    return `<text x="${left - 10}" y="${y + 16}" text-anchor="end">${name} (${unit})</text>
<rect x="${from.toFixed(1)}" y="${y + 4}" width="${Math.max(to - from, 1).toFixed(1)}" height="16" fill="${ratio >= target ? '#2a7f62' : '#c8641e'}"/>
<path d="M${getX(target).toFixed(1)} ${y + 1}v22" stroke="#222" stroke-width="2"/>
<text x="${(Math.max(to, getX(target)) + 6).toFixed(1)}" y="${y + 16}">${ratio.toFixed(ratio < 1.95 ? 2 : 1)}x</text>`;
  });
  const grid = ticks.map(
    (tick) =>
      `<path d="M${getX(tick)} ${top}V${bottom}" stroke="#ddd"/><text x="${getX(tick)}" y="${bottom + 18}" text-anchor="middle">${tick}x</text>`,
  );
  const title = 'Best peer ÷ Reynard. The black mark is the target: green meets it, orange misses it.';
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 ${bottom + 30}" font-family="sans-serif" font-size="13" fill="#222">
<title>${title}</title><rect width="100%" height="100%" fill="#fff"/><text x="400" y="24" text-anchor="middle">${title}</text>
${[...grid, ...bars].join('\n')}
</svg>
`;
}
