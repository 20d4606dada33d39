// The hunks of a unified diff, in time that grows with the text and not with the square of the changes.
import { diffArrays, type StructuredPatchHunk } from 'diff';

const WINDOW_LINES = 400;

/** Lines that are replaced, from the first up to the one after the last. */
interface Replacement {
  oldFrom: number;
  oldTo: number;
  newFrom: number;
  newTo: number;
}

/** Each with its line break, so that a last line without one differs from the same line with one. */
const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Compares a window at a time. Only its first half counts, as its end cuts the two texts at different places. */
function replacementsBetween(before: string[], after: string[]): Replacement[] {
  const found: Replacement[] = [];
  let [oldAt, newAt, size] = [0, 0, WINDOW_LINES];
  while (oldAt < before.length || newAt < after.length) {
    const [oldStart, newStart] = [oldAt, newAt];
    const isLast = oldAt + size >= before.length && newAt + size >= after.length;
    const changes = diffArrays(before.slice(oldAt, oldAt + size), after.slice(newAt, newAt + size));
    let [oldTo, newTo] = [oldAt, newAt];
    for (const { added, removed, count } of [
      ...changes,
      ...(isLast ? [{ added: false, removed: false, count: 0 }] : []),
    ]) {
      if (!isLast && Math.max(oldTo - oldStart, newTo - newStart) > size / 2) break;
      if (!added && !removed) {
        if (oldTo > oldAt || newTo > newAt) found.push({ oldFrom: oldAt, oldTo, newFrom: newAt, newTo });
        [oldAt, newAt] = [oldTo + count, newTo + count];
      }
      if (!added) oldTo += count;
      if (!removed) newTo += count;
    }
    size = oldAt === oldStart ? 2 * size : WINDOW_LINES;
  }
  return found;
}

/** Gives the hunks for any number of lines of context. */
export function hunksBetween(beforeText: string, afterText: string): (context: number) => StructuredPatchHunk[] {
  const [before, after] = [linesOf(beforeText), linesOf(afterText)];
  const replacements = replacementsBetween(before, after);
  const signed = (sign: string, lines: string[]): string[] =>
    lines.flatMap((line) =>
      line.endsWith('\n') ? sign + line.slice(0, -1) : [sign + line, '\\ No newline at end of file'],
    );

  function hunkOf(group: readonly [Replacement, ...Replacement[]], context: number): StructuredPatchHunk {
    const [first, last] = [group[0], group.at(-1) ?? group[0]];
    const [lead, trail] = [Math.min(context, first.oldFrom), Math.min(context, before.length - last.oldTo)];
    const lines = group.flatMap(({ oldFrom, oldTo, newFrom, newTo }, index) => [
      ...signed(' ', before.slice(group[index - 1]?.oldTo ?? oldFrom - lead, oldFrom)),
      ...signed('-', before.slice(oldFrom, oldTo)),
      ...signed('+', after.slice(newFrom, newTo)),
    ]);
    return {
      ...{ oldStart: first.oldFrom - lead + 1, oldLines: lead + last.oldTo - first.oldFrom + trail },
      ...{ newStart: first.newFrom - lead + 1, newLines: lead + last.newTo - first.newFrom + trail },
      lines: [...lines, ...signed(' ', before.slice(last.oldTo, last.oldTo + trail))],
    };
  }

  return (context) => {
    const groups: [Replacement, ...Replacement[]][] = [];
    for (const [index, one] of replacements.entries()) {
      if (one.oldFrom - (replacements[index - 1]?.oldTo ?? -Infinity) > 2 * context) groups.push([one]);
      else groups.at(-1)?.push(one);
    }
    return groups.map((group) => hunkOf(group, context));
  };
}
