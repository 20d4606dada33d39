// Which jobs were made by a schedule or from a template.
import { groupBy } from '../base/collections.ts';
import { createdAt, ownersOf } from '../kube/metadata.ts';
import type { Job } from './job.ts';

const newestFirst = (first: Job, second: Job): number => (createdAt(second.raw) ?? 0) - (createdAt(first.raw) ?? 0);

/** A run stays a job of its own: it is not nested, as its maker neither waits for it nor fails with it. */
export function linkMakers(jobs: readonly Job[]): void {
  const makers = jobs.filter(({ kind, stored }) => kind.makes && stored);
  if (makers.length === 0) return;
  const byKind = groupBy(jobs, ({ kind }): unknown => kind);
  for (const [{ makes }, same] of groupBy(makers, ({ kind }) => kind)) {
    const byKey = groupBy(same, ({ ref }) => (makes?.namedBy ? `${ref.namespace ?? ''}/${ref.name}` : ref.uid));
    for (const run of byKind.get(makes?.kind) ?? []) {
      const keys = makes?.namedBy
        ? makes.namedBy(run.raw).flatMap((name) => [`${run.ref.namespace ?? ''}/${name}`, `/${name}`])
        : ownersOf(run.raw).map(({ uid }) => uid);
      for (const maker of new Set(keys.flatMap((key) => byKey.get(key) ?? []))) {
        run.makers.push(maker);
        maker.runs.push(run);
      }
    }
  }
  for (const maker of makers) maker.runs.sort(newestFirst);
}
