import { structuredPatch } from 'diff';
import { suggestCommand, type Query } from '../inventory/inventory.ts';
import type { Change } from '../json/changes.ts';
import { toDotted } from '../json/path.ts';
import { describeRef } from '../objects/metadata.ts';
import { choicesFor, settingFlags } from '../repair/edits.ts';
import { describeStep, type Plan } from '../repair/plan.ts';
import type { Finding, FixOption } from '../rules/rule.ts';
import { capitalise, preview } from '../text/phrases.ts';
import { printable } from '../text/printable.ts';
import { paragraph } from './layout.ts';
import type { Style } from './style.ts';

const LONGEST_VALUE = 400;

export function planTitle({ action, object, undoes }: Plan): string {
  return printable(
    action === 'undo'
      ? `Undo ${undoes ?? ''} on ${describeRef(object)}`
      : `${capitalise(action)} ${describeRef(object)}`,
  );
}

export function changeLines(changes: readonly Change[], style: Style): string[] {
  return changes.flatMap(({ path, before, after }) => [
    `  ${style.cyan(printable(toDotted(path)))}`,
    ...(before === undefined ? [] : [style.red(`    - ${printable(preview(before, LONGEST_VALUE))}`)]),
    ...(after === undefined ? [] : [style.green(`    + ${printable(preview(after, LONGEST_VALUE))}`)]),
  ]);
}

export function planLines(plan: Plan, style: Style): string[] {
  const steps = ['Save a copy in the local history', ...plan.steps.map((step) => describeStep(step, plan))];
  const labelled = (label: string, index: number): string => `  ${index === 0 ? label : ' '.repeat(8)} `;
  return [
    ...changeLines(plan.changes, style),
    ...steps.flatMap((step, index) =>
      paragraph(step, `${labelled(style.dim('Steps:  '), index)}${index + 1}. `, style),
    ),
    ...plan.effects.flatMap((effect, index) => paragraph(effect, labelled(style.dim('Effect: '), index), style)),
    ...plan.warnings.flatMap((warning) => paragraph(warning, labelled(style.yellow('Warning:'), 0), style)),
  ];
}

export function optionLabel({ path, value, from }: FixOption): string {
  return from ? `Move it to ${toDotted(path)}` : preview(value, 100);
}

export function choiceHeading({ path, message, fix }: Finding, style: Style): string[] {
  return [
    `  ${style.cyan(printable(toDotted(path ?? [])))}`,
    ...paragraph(message + (fix?.note ? ` Note that ${fix.note}.` : ''), '    ', style),
  ];
}

/**
 * The exact command for each option. A job's faults are mended together, so each command also takes the first option
 * of the other `required` findings.
 */
export function choiceLines(
  findings: readonly Finding[],
  required: readonly Finding[],
  command: readonly string[],
  source: Pick<Query, 'sourceFlags'>,
  style: Style,
): string[] {
  return findings.flatMap((finding) => {
    const others = required.filter((other) => other !== finding).flatMap((other) => choicesFor(other).slice(0, 1));
    const commands = choicesFor(finding).map((choice) =>
      suggestCommand(source, ...command, ...settingFlags([choice, ...others])),
    );
    const hint = finding.fix?.options.length
      ? []
      : ['    No reading is known. Put a value in place of null, which removes the field:'];
    return [
      ...choiceHeading(finding, style),
      ...hint,
      ...commands.map((line) => `      ${style.bold(printable(line))}`),
    ];
  });
}

/** A unified diff. Tabs and CRLF line ends stay, so that `patch` can apply it. */
export function fileDiffLines(name: string, before: string, after: string, style: Style): string[] {
  const safe = (line: string): string =>
    line.replace(/[^\t]+?(?=\t|\r$|$)/gs, (part) => (part === '\r' ? part : printable(part)));
  const paint = (line: string): string =>
    (line.startsWith('-') ? style.red : line.startsWith('+') ? style.green : String)(safe(line));
  return [
    style.bold(`--- ${printable(name)}`),
    style.bold(`+++ ${printable(name)}`),
    ...structuredPatch(name, name, before, after, '', '', { context: 3 }).hunks.flatMap((hunk) => [
      style.cyan(`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`),
      ...hunk.lines.map(paint),
    ]),
  ];
}
