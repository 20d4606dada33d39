import { groupBy } from '../base/collections.ts';
import { formatAge } from '../base/text/phrases.ts';
import { printable } from '../base/text/printable.ts';
import { splitApiVersion } from '../kube/metadata.ts';
import type { Row } from '../services/rows.ts';
import { table } from './layout.ts';
import { nodesCell } from './pod-table.ts';
import { paintSeverity, type Style } from './style.ts';

const MAX_NODES_WIDTH = 60;

export interface TableOptions {
  now: number;
  withNamespace: boolean;
  wide: boolean;
}

export const readyCell = ({ job, pods }: Row): string =>
  job?.kind.makes ? '-' : `${pods.ready ?? (job?.stored === false ? '-' : '?')}/${pods.desired ?? '?'}`;
export const kindCell = ({ job, ref, depth }: Row): string =>
  (depth > 0 ? `└${'─'.repeat(depth)}` : '') + (job?.kind.displayName ?? ref.kind);
/** Those of a nested job are also in its owner's row. */
export const gpusCell = ({ gpus, depth }: Row): string => (depth > 0 ? `(${gpus})` : String(gpus));
export const ageCell = ({ created }: Row, now: number): string =>
  created === undefined ? '-' : formatAge(now - created);

export function jobTable(rows: readonly Row[], options: TableOptions, style: Style): string[] {
  type Column = [heading: string, cell: (row: Row) => string];
  const namespace: Column = ['NAMESPACE', ({ ref }) => ref.namespace ?? '-'];
  const wide: Column[] = [
    ['GPUS HELD', ({ gpusHeld }) => String(gpusHeld ?? '-')],
    [
      'VERSION',
      ({ job, ref }) => (job?.operator.knowsVersion ? job.operator.profile : splitApiVersion(ref.apiVersion)).version,
    ],
    [
      'OPERATOR',
      ({ job }) => (job ? job.operator.profile.operator + (job.operator.candidates.length > 1 ? '?' : '') : '-'),
    ],
    ['ROLES', ({ job }) => job?.roles.map(({ name, replicas }) => `${name}=${replicas ?? '?'}`).join(',') || '-'],
    ['QUEUE', ({ queue }) => queue ?? '-'],
    ['NODES', ({ nodes }) => nodesCell(nodes ?? [], MAX_NODES_WIDTH)],
  ];
  const columns: Column[] = [
    ...(options.withNamespace ? [namespace] : []),
    ['KIND', kindCell],
    ['NAME', ({ ref }) => ref.name],
    ['STATE', ({ state }) => state],
    ['READY', readyCell],
    ['GPUS', gpusCell],
    ['HEALTH', ({ reason }) => reason ?? 'OK'],
    ['AGE', (row) => ageCell(row, options.now)],
    ...(options.wide ? wide : []),
  ];
  const cells = [columns.map(([heading]) => heading), ...rows.map((row) => columns.map(([, cell]) => cell(row)))];
  return table(cells, (cell, row, column) =>
    columns[column]?.[0] === 'HEALTH' ? paintSeverity(style, rows[row - 1]?.health ?? '')(cell) : cell,
  );
}

/** Names that kubectl can look up, so not those of quarantined jobs. */
export function jobNames(rows: readonly Row[]): string[] {
  return rows.flatMap(({ job, depth }) =>
    job && depth === 0 ? printable(`${job.kind.kind.toLowerCase()}.${job.kind.group}/${job.ref.name}`) : [],
  );
}

/** Nested jobs go under `children`, so that adding up the entries counts nothing twice. */
export function jobsJson(rows: readonly Row[]): object[] {
  const byParent = groupBy(rows, ({ job, depth }) => (depth > 0 ? job?.parent : undefined));
  const present = new Set(rows.map(({ job }) => job));
  const entry = (row: Row): object => ({ ...jobJson(row), children: row.job && byParent.get(row.job)?.map(entry) });
  return rows.filter(({ job, depth }) => depth === 0 || !present.has(job?.parent)).map(entry);
}

export function jobJson({ ref, job, created, state, health, reason, pods, gpus, gpusHeld, queue, nodes }: Row): object {
  return {
    object: ref,
    ...{ state, health, reason, pods, gpus, gpusHeld, queue: queue ?? null, nodes },
    created: created === undefined ? undefined : new Date(created).toISOString().replace('.000Z', 'Z'),
    source: job?.origin?.position([]),
  };
}
