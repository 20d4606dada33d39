// Draws the output of `tmux capture-pane -e` as a terminal window.
import stringWidth from 'string-width';

const CELL = { width: 8.4, height: 18 };
const MARGIN = 16;
const TITLE_BAR = 32;
const [BACKGROUND, FOREGROUND, MUTED] = ['#0d1117', '#d1d7e0', '#8b949e'];
const COLOURS = ['#484f58', '#ff7b72', '#3fb950', '#d29922', '#58a6ff', '#bc8cff', '#39c5cf', '#f0f6fc'];

function restyle(style, code) {
  if (code === 0) return {};
  if (code === 1) return { ...style, bold: true };
  if (code === 2) return { ...style, dim: true };
  if (code === 22) return { colour: style.colour };
  if (code === 39 || (code >= 30 && code <= 37)) return { ...style, colour: COLOURS[code - 30] };
  if (code === 49) return style;
  throw new Error(`cannot draw the terminal attribute ${code}`);
}

/** Words with their cell and style. A style lasts across line ends, as tmux writes only the changes. */
function* wordsOf(lines) {
  let style = {};
  for (const [row, line] of lines.entries()) {
    let column = 0;
    // eslint-disable-next-line no-control-regex
    for (const [text, codes] of line.matchAll(/\x1b\[([\d;]*)m| +|[^\x1b ]+/g)) {
      if (codes !== undefined) {
        style = codes.split(';').map(Number).reduce(restyle, style);
        continue;
      }
      if (text.trim()) yield { text, row, column, ...style };
      column += stringWidth(text);
    }
  }
}

const escape = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
const round = (number) => Number(number.toFixed(1));

// Each word is pinned to its cells, so that columns line up in whatever monospace font the reader has.
function drawWord({ text, row, column, colour, bold, dim }) {
  const fill = colour ?? (dim && MUTED);
  const attributes = [
    `x="${round(MARGIN + column * CELL.width)}"`,
    `y="${TITLE_BAR + (row + 1) * CELL.height}"`,
    `textLength="${round(stringWidth(text) * CELL.width)}"`,
    fill && `fill="${fill}"`,
    bold && 'font-weight="bold"',
  ];
  return `<text ${attributes.filter(Boolean).join(' ')}>${escape(text)}</text>`;
}

export function terminalSvg(capture, [columns, rows], title) {
  const width = round(columns * CELL.width + 2 * MARGIN);
  const height = TITLE_BAR + rows * CELL.height + MARGIN;
  const font = `font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="14"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ${font} fill="${FOREGROUND}">`,
    `<title>${escape(title)}</title>`,
    `<rect width="${width}" height="${height}" rx="8" fill="${BACKGROUND}"/>`,
    `<text x="${width / 2}" y="21" text-anchor="middle" fill="${MUTED}">${escape(title)}</text>`,
    `<rect y="${TITLE_BAR - 1}" width="${width}" height="1" fill="${COLOURS[0]}"/>`,
    ...Array.from(wordsOf(capture.split('\n')), drawWord),
    '</svg>\n',
  ].join('\n');
}
