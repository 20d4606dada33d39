import { listed } from '../base/text/phrases.ts';
import { printable } from '../base/text/printable.ts';
import type { Job } from '../inventory/job.ts';
import { describeRef } from '../kube/metadata.ts';
import type { StartVerdict } from '../rules/report/start.ts';
import { paragraph } from './layout.ts';
import type { Style } from './style.ts';

export const startLines = (verdicts: readonly StartVerdict[], style: Style): string[] =>
  verdicts.flatMap(({ object, message }) => [
    style.bold(`If ${printable(describeRef(object))} were submitted now`),
    ...paragraph(message, '  ', style),
    '',
  ]);

/** Why the makers among these jobs have no verdict. */
export function makerLines(jobs: readonly Job[], style: Style): string[] {
  const makers = jobs.flatMap(({ kind, ref }) => (kind.makes ? describeRef(ref) : []));
  const text = `Whether the runs of ${listed(makers)} would have to wait is not judged, as they are submitted later.`;
  return makers.length > 0 ? [...paragraph(text, '', style), ''] : [];
}
