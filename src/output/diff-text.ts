import { groupBy } from '../base/collections.ts';
import { toDotted } from '../base/json/path.ts';
import { count, listed } from '../base/text/phrases.ts';
import { printable } from '../base/text/printable.ts';
import { Quoter } from '../base/text/quoter.ts';
import type { Job } from '../inventory/job.ts';
import { describeRef } from '../kube/metadata.ts';
import type { JobDiff, RoleDiff, WordedDifference } from '../services/pod-diff.ts';
import { paragraph } from './layout.ts';
import type { Style } from './style.ts';

const MAX_VALUE_LENGTH = 160;

export function diffReport(diffs: readonly JobDiff[], style: Style): string[] {
  const lines: string[] = [];
  for (const diff of diffs) {
    const body = jobDiffLines(diff, style);
    const title = style.bold(printable(describeRef(diff.job.ref)));
    if (body.length === 0)
      lines.push(
        `${title}: ${count(diff.job.pods.length, 'pod matches', 'pods match')} ${diff.job.written ? 'what was written' : 'the stored job'}`,
      );
    else for (const line of [...(lines.at(-1) ? [''] : []), title, ...body, '']) lines.push(line);
  }
  return lines.at(-1) ? [...lines, ''] : lines;
}

/** Empty if every role has pods and they have all that it asks for. */
export function jobDiffLines({ job, roles, delegates, expectsPods, doctorCommand }: JobDiff, style: Style): string[] {
  if (!job.stored) {
    return paragraph(
      'This is a manifest, which has no pods. Pass it with --manifest to compare it with a stored job.',
      '  ',
      style,
    );
  }
  const lines = roles.flatMap((diff) => {
    const { role, podCount } = diff;
    const idle =
      role && job.pods.length > 0 && delegates.length === 0 && role.replicas !== 0 && !role.onDemand && podCount === 0;
    return [...roleLines(job, diff, style), ...(idle ? [`  ${printable(role.name)} has no pods to compare.`] : [])];
  });
  if (job.pods.length > 0) return lines;
  if (delegates.length > 0)
    return [...lines, printable(`  Its pods are compared with ${listed(delegates.map(describeRef))}.`)];
  if (!job.podsKnown) return [...lines, '  Its pods could not be read, so they were not compared.'];
  const why = expectsPods ? '' : ` (it is ${job.state})`;
  return [...lines, `  No pods to compare${why}. To see why: ${style.bold(printable(doctorCommand))}`];
}

/** Pods that differ in the same way share a heading, so the odd ones stand out under their own. */
function roleLines(job: Job, { role, podCount: total, workloadKind, differences }: RoleDiff, style: Style): string[] {
  const stages = {
    stored: 'stored (the job in the cluster already lacks it)',
    workload: `workload (the job asks for it; its ${workloadKind ?? 'workload'} does not)`,
    pod: `pod (the ${workloadKind ?? 'stored job'} still has it)`,
  };
  const groups = [...groupBy(differences, ({ pods }) => pods.join()).values()];

  return groups
    .sort((first, second) => second[0].pods.length - first[0].pods.length)
    .flatMap((group) => {
      const { pods } = group[0];
      const named = pods.length < total && pods.length <= total / 2 ? `: ${listed(pods)}` : '';
      const share =
        total === 0
          ? job.nested.length > 0 && workloadKind
            ? `in its ${workloadKind}`
            : 'no pods yet'
          : `${pods.length} of ${count(total, 'pod')}${named}`;
      const errors = groupBy(
        group.filter(({ cause }) => cause.isError),
        ({ lostAt, cause }) => lostAt + cause.summary + (cause.remedy ?? ''),
      );
      return [
        `  ${style.bold(printable(role ? `${role.name} (${share})` : 'The job itself'))}`,
        ...[...errors.values()].flatMap((same) => [
          ...same.flatMap((difference) => hunk(difference, style)),
          ...paragraph(stages[same[0].lostAt], `      ${style.dim('Lost at:')} `, style),
          ...paragraph(same[0].cause.summary, `      ${style.dim('Cause:  ')} `, style),
          ...(same[0].cause.remedy ? paragraph(same[0].cause.remedy, `      ${style.dim('Remedy: ')} `, style) : []),
        ]),
        ...group.filter(({ cause }) => !cause.isError).flatMap((difference) => remark(difference, style)),
      ];
    });
}

function hunk(difference: WordedDifference, style: Style): string[] {
  const { field, subject, wanted, actual, credential, consequence, declaredIn, source } = difference;
  const quoter = new Quoter(style, [], credential);
  const notes = [
    subject,
    declaredIn && `from ${describeRef(declaredIn.object)}${declaredIn.key ? `, key ${declaredIn.key}` : ''}`,
    source && `${source.file}:${source.line}`,
  ].filter(Boolean);
  const shown = (value: WordedDifference['wanted']): string =>
    value === undefined ? '(missing)' : printable(quoter.value(value, MAX_VALUE_LENGTH));
  return [
    `    ${style.cyan(printable(toDotted(field)))}${notes.length > 0 ? style.dim(printable(`  (${notes.join('; ')})`)) : ''}`,
    style.red(`      - written: ${shown(wanted)}`),
    style.green(`      + actual:  ${shown(actual)}`),
    ...(consequence ? paragraph(consequence, '      ! ', style) : []),
  ];
}

function remark({ field, wanted, actual, credential, change, cause }: WordedDifference, style: Style): string[] {
  const quoter = new Quoter(style, [], credential);
  const shown = (value: WordedDifference['wanted']): string =>
    value === undefined ? 'unset' : quoter.value(value, 60);
  const values = change === 'added' ? shown(actual) : `${shown(wanted)} became ${shown(actual)}`;
  if (!cause.isNotice) {
    const reason = change === 'added' ? '' : `. ${cause.summary}`;
    return [
      style.dim(printable(`    ${change === 'added' ? 'added' : 'same '} ${toDotted(field)}: ${values}${reason}`)),
    ];
  }
  const text = `${toDotted(field)}: ${values}. ${cause.summary} ${cause.remedy ?? ''}`.trimEnd();
  return paragraph(text, `    ${style.yellow('note')}  `, style);
}

export function diffSummary(diffs: readonly JobDiff[], complete: boolean): string {
  const errorsOf = ({ differences }: JobDiff): number => differences.filter(({ cause }) => cause.isError).length;
  const errors = diffs.reduce((total, diff) => total + errorsOf(diff), 0);
  const podless = diffs.filter(({ hasComparedPods }) => !hasComparedPods).length;
  const rest = podless > 0 ? ` For ${count(podless, 'job')}, no pod could be compared.` : '';
  if (errors > 0)
    return `${count(errors, 'setting')} lost in ${diffs.filter(errorsOf).length} of ${count(diffs.length, 'job')}.${rest}`;
  if (podless === diffs.length) return rest.trim();
  return `No setting was lost in ${count(diffs.length - podless, 'job')}${complete ? '' : ', as far as could be checked'}.${rest}`;
}
