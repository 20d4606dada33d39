import { createdAt } from '../objects/metadata.ts';
import type { JobSummary } from '../rules/job-summary.ts';
import { formatAge } from '../text/phrases.ts';
import { printable } from '../text/printable.ts';
import { table } from './layout.ts';
import { paintSeverity, type Style } from './style.ts';

export interface TableOptions {
  now: number;
  withNamespace: boolean;
  wide: boolean;
  headers: boolean;
}

export function readyCell({ job, pods }: JobSummary): string {
  return `${pods.ready ?? (job.stored ? '?' : '-')}/${pods.desired ?? '?'}`;
}

export function ageCell({ job }: JobSummary, now: number): string {
  const created = createdAt(job.raw);
  return created === undefined ? '-' : formatAge(now - created);
}

export function jobTable(summaries: readonly JobSummary[], options: TableOptions, style: Style): string[] {
  type Column = [heading: string, cell: (summary: JobSummary) => string];
  const namespace: Column = ['NAMESPACE', ({ job }) => job.ref.namespace ?? '-'];
  const wide: Column[] = [
    ['GPUS HELD', ({ gpusHeld }) => String(gpusHeld ?? '-')],
    ['VERSION', ({ job }) => job.operator.profile.version],
    ['OPERATOR', ({ job: { operator } }) => operator.profile.operator + (operator.candidates.length > 1 ? '?' : '')],
    ['ROLES', ({ job }) => job.roles.map(({ name, replicas }) => `${name}=${replicas ?? '?'}`).join(',') || '-'],
  ];
  const columns: Column[] = [
    ...(options.withNamespace ? [namespace] : []),
    ['KIND', ({ job }) => job.ref.kind],
    ['NAME', ({ job }) => job.ref.name],
    ['STATE', ({ state }) => state],
    ['READY', readyCell],
    ['GPUS', ({ gpus }) => String(gpus)],
    ['HEALTH', ({ reason }) => reason ?? 'OK'],
    ['AGE', (summary) => ageCell(summary, options.now)],
    ...(options.wide ? wide : []),
  ];
  const rows = [
    columns.map(([heading]) => heading),
    ...summaries.map((summary) => columns.map(([, cell]) => cell(summary))),
  ];
  const lines = table(rows, (cell, row, column) =>
    columns[column]?.[0] === 'HEALTH' ? paintSeverity(style, summaries[row - 1]?.health ?? '')(cell) : cell,
  );
  return options.headers ? lines : lines.slice(1);
}

export function jobNames(summaries: readonly JobSummary[]): string[] {
  return summaries.map(({ job }) => printable(`${job.kind.kind.toLowerCase()}.${job.kind.group}/${job.ref.name}`));
}

export function jobJson({ job, state, health, reason, pods, gpus, gpusHeld }: JobSummary): object {
  const created = createdAt(job.raw);
  return {
    object: job.ref,
    ...{ state, health, reason, pods, gpus, gpusHeld },
    created: created === undefined ? undefined : new Date(created).toISOString().replace('.000Z', 'Z'),
    source: job.origin?.position([]),
  };
}
