import { groupBy } from '../base/collections.ts';
import { toDotted } from '../base/json/path.ts';
import { memoize } from '../base/memoize.ts';
import { count, formatAge, listed } from '../base/text/phrases.ts';
import { printable } from '../base/text/printable.ts';
import type { Author } from '../kube/author.ts';
import { describeRef, type ObjectRef, parseTime, qualifiedName } from '../kube/metadata.ts';
import type { Finding } from '../rules/engine/rule.ts';
import { paragraph } from './layout.ts';
import { paintSeverity, type Style } from './style.ts';

const MAX_NAMES = 5;
const INDENT = '    ';
const OUTLOOKS = {
  wait: 'This should pass by itself.',
  retry: 'Running the job again will probably work.',
  change: 'Waiting will not help; something must be changed.',
  unknown: undefined,
};

const namesOf = memoize((jobs: readonly ObjectRef[]) => listed(jobs.map(qualifiedName), MAX_NAMES));

export function findingsReport(findings: readonly Finding[], now: number, style: Style): string[] {
  return [...groupBy(findings, ({ object }) => object)].flatMap(([object, own]) => [
    style.bold(printable(describeRef(object))),
    ...findingLines(own, now, style),
    '',
  ]);
}

/** As `findingsReport`, but jobs that only wait for their turn get one line for each queue. */
export function foldedReport(findings: readonly Finding[], now: number, style: Style): string[] {
  const byObject = groupBy(findings, ({ object }) => object);
  const byQueue = groupBy(findings, ({ object, severity, waitsIn }) =>
    severity === 'info' && byObject.get(object)?.length === 1 ? waitsIn : undefined,
  );
  const lines = [...byQueue].flatMap(([queue, waiting]) => {
    if (queue === undefined) return [];
    const names = listed(waiting.map(({ object }) => qualifiedName(object)));
    return printable(`${count(waiting.length, 'job waits', 'jobs wait')} in ${queue}: ${names}`);
  });
  const hint = style.dim('`kubectl mljob doctor JOB -n NAMESPACE` says what a job waits for.');
  return [
    ...findingsReport(byQueue.get(undefined) ?? [], now, style),
    ...(lines.length > 0 ? [...lines, hint, ''] : []),
  ];
}

/** The findings of one object. Neighbours that have their details in common print them once. */
export function findingLines(findings: readonly Finding[], now: number, style: Style): string[] {
  const details = findings.map((finding) => detailLines(finding, now, style));
  return findings.flatMap((finding, index) => {
    const { severity, rule, path, source, declaredIn } = finding;
    const [own = [], next] = [details[index], details[index + 1]];
    const shared = findings[index + 1]?.rule === rule && own.join('\n') === next?.join('\n');
    const place = [
      path && toDotted(path),
      declaredIn && `in ${declaredIn.key ? `key ${declaredIn.key} of ` : ''}${describeRef(declaredIn.object)}`,
    ].filter(Boolean);
    const file = source ? ` ${printable(source.file)}:${source.line}` : '';
    return [
      `  ${style.bold(paintSeverity(style, severity)(severity))} ${style.dim(`[${rule}]`)}${file}`,
      ...(place.length > 0 ? [INDENT + style.cyan(printable(place.join(' ')))] : []),
      ...paragraph(finding.message, INDENT, style),
      ...(shared ? [] : own),
    ];
  });
}

function detailLines(finding: Finding, now: number, style: Style): string[] {
  const { category, impact, affected = [], evidence = [], author, remedy, commands = [] } = finding;
  const detail = (label: string, text: string | undefined): string[] =>
    text ? paragraph(text, INDENT + style.dim(`${label}:`.padEnd(10)), style) : [];
  return [
    ...detail('Impact', impact?.summary),
    ...(finding.excerpts ?? []).flatMap(({ pod, lines }) => [
      ...detail('Log', pod),
      ...lines.flatMap((line) => paragraph(line, INDENT + ' '.repeat(10) + style.dim('| '), style)),
    ]),
    ...detail(impact ? 'Stalled' : 'Also', namesOf(affected)),
    ...detail(category === 'dropped' ? 'Cause' : 'Evidence', evidence.join(' ')),
    ...detail('Culprit', describeCulprits(finding)),
    ...detail('Author', author && describeAuthor(author, now)),
    ...detail('Outlook', describeOutlook(finding)),
    ...detail('Remedy', remedy),
    ...commands.map((command) => INDENT + ' '.repeat(10) + style.bold(printable(command))),
  ];
}

function describeOutlook({ category, severity, outlook }: Finding): string | undefined {
  // A note holds nothing up, so nothing "must" be changed.
  if (severity === 'info' && outlook === 'change') return undefined;
  return ['stuck', 'runtime', 'operator'].includes(category) ? OUTLOOKS[outlook] : undefined;
}

function describeCulprits({ culprits = [], confidence }: Finding): string | undefined {
  return culprits.length > 0 ? `${listed(culprits.map(({ pod }) => pod))} (${confidence ?? ''} confidence)` : undefined;
}

function describeAuthor({ manager, time, user, userFrom = '', owner }: Author, now: number): string {
  const written = parseTime(time);
  const when = written === undefined ? '' : ` at ${time ?? ''} (${formatAge(now - written)} ago)`;
  return [
    user && `${user} (from ${userFrom})`,
    manager ? `written with ${manager}${when}` : `no record of the writer${when && `; created${when}`}`,
    owner && `owned by ${owner.kind} ${owner.name}`,
  ]
    .filter(Boolean)
    .join('; ');
}

/** `complete` is false if something that should have been read was not. */
export function findingsSummary(
  findings: readonly Finding[],
  ignored: number,
  jobCount: number,
  complete: boolean,
): string {
  const tallies = (['error', 'warning', 'info'] as const)
    .map((severity) => [severity, findings.filter((finding) => finding.severity === severity).length] as const)
    .filter(([, amount]) => amount > 0)
    .map(([severity, amount]) => count(amount, severity === 'info' ? 'note' : severity));
  const checked = `Checked ${count(jobCount, 'job')}${ignored > 0 ? ` (${count(ignored, 'finding')} ignored)` : ''}`;
  if (tallies.length > 0) return `${checked}: ${listed(tallies)}. \`kubectl mljob explain RULE\` says more.`;
  return complete
    ? `${checked}: no problems found.`
    : `${checked} without a finding, but not everything could be checked.`;
}
