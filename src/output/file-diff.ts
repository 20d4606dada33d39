import type { StructuredPatchHunk } from 'diff';
import { printable } from '../base/text/printable.ts';
import { hunksBetween } from './hunks.ts';
import type { Style } from './style.ts';

const CONTEXT_LINES = 3;

export interface FileDiff {
  lines: string[];
  /** It is then no patch, as applying it would write the masks into the file. */
  isMasked: boolean;
}

/** A file's text, and the same lines as the reader may see them. */
type Version = Record<'text' | 'masked', string>;

/** A unified diff. Tabs and CRLF line ends stay, so that `patch` can apply it. */
export function fileDiff(name: string, before: Version, after: Version, style: Style): FileDiff {
  const hunksWith = hunksBetween(before.text, after.text);
  const [oldLines, newLines] = [before.masked.split('\n'), after.masked.split('\n')];
  const masked = ({ oldStart, newStart, lines }: StructuredPatchHunk): string[] => {
    let [oldIndex, newIndex] = [oldStart - 1, newStart - 1];
    return lines.map((line) => {
      const sign = line.charAt(0);
      if (sign === '\\') return line;
      if (sign === ' ') newIndex++;
      return sign + ((sign === '+' ? newLines[newIndex++] : oldLines[oldIndex++]) ?? '');
    });
  };
  const painted = (line: string): string =>
    (line.startsWith('-') ? style.red : line.startsWith('+') ? style.green : String)(safeLine(line));

  // A credential that only stands near the change is left out with the context, so that the diff still applies.
  for (let context = CONTEXT_LINES; context >= 0; context--) {
    const hunks = hunksWith(context);
    if (hunks.some((hunk) => masked(hunk).join('\n') !== hunk.lines.join('\n'))) continue;
    const header = ['---', '+++'].map((mark) => style.bold(`${mark} ${printable(name)}`));
    const body = hunks.flatMap((hunk) => [style.cyan(rangeOf(hunk)), ...hunk.lines.map(painted)]);
    return { lines: [...header, ...body], isMasked: false };
  }
  // Without the headers, `patch` and `git apply` find nothing to apply, and say so.
  const lines = hunksWith(CONTEXT_LINES).flatMap((hunk) => [
    style.cyan(`${printable(name)}, from line ${hunk.oldStart}:`),
    ...masked(hunk).map(painted),
  ]);
  return { lines, isMasked: true };
}

/** An empty range is named by the line before it. */
const span = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;

const rangeOf = ({ oldStart, oldLines, newStart, newLines }: StructuredPatchHunk): string =>
  `@@ -${span(oldStart, oldLines)} +${span(newStart, newLines)} @@`;

const safeLine = (line: string): string =>
  line.replace(/[^\t]+?(?=\t|\r$|$)/gs, (part) => (part === '\r' ? part : printable(part)));
