// The ratios as an SVG bar chart on a logarithmic scale, with a tick at each target.
const [LABELS, WIDTH, ROW, TOP] = [340, 380, 22, 34];

export function chart(rows) {
  const most = Math.max(...rows.map(({ ours, theirs, times }) => Math.max(theirs / ours, times)));
  const x = ratio => (LABELS + (WIDTH * Math.log(Math.max(ratio, 1))) / Math.log(most)).toFixed(1);
  const bar = ({ work, ours, theirs, times, met }, at) => {
    const [ratio, y] = [theirs / ours, TOP + at * ROW];
    return `<text x="${LABELS - 8}" y="${y + 12}" text-anchor="end">${work}</text>
<rect x="${LABELS}" y="${y}" width="${(x(ratio) - LABELS).toFixed(1)}" height="15" fill="${met ? '#4f46e5' : '#d97706'}"/>
<path d="M${x(times)} ${y - 2}v19" stroke="#111" stroke-width="2"/>
<text x="${Number(x(Math.max(ratio, times))) + 6}" y="${y + 12}">${ratio.toFixed(1)}×${met ? '' : ' (short)'}</text>`;
  };
  const [width, height] = [LABELS + WIDTH + 80, TOP + rows.length * ROW + 8];
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" fill="#111">
<rect width="${width}" height="${height}" fill="#fff"/>
<text x="${LABELS}" y="18" font-weight="bold">Times better than the peer (log scale). The tick is the target.</text>
${rows.map(bar).join('\n')}
</svg>\n`;
}
