import { memoize } from '../json/memoize.ts';
import type { Path } from '../json/path.ts';
import { at } from '../json/value.ts';
import { containersOf } from '../kinds/containers.ts';
import type { Role } from '../kinds/kind.ts';
import { pathInJob, templateOf } from '../kinds/templates.ts';
import { failuresOf, type Failure } from '../objects/containers.ts';
import { isTerminating } from '../objects/metadata.ts';
import type { Inventory } from './inventory.ts';
import type { Job } from './job.ts';

export type ReplicaFailure = Failure & { role: Role | undefined };

/** In a distributed job one replica's death takes the others with it, so the first comes first. */
export const failingJobs = memoize(({ running }: Inventory) =>
  running.flatMap((job) => {
    if (job.state === 'Succeeded' || job.state === 'Suspended' || isTerminating(job.raw)) return [];
    const failures = job.pods
      .flatMap(({ raw, role }) =>
        isTerminating(raw) ? [] : failuresOf(raw).map((failure): ReplicaFailure => ({ ...failure, role })),
      )
      .sort((first, second) => (first.time ?? Number.MAX_VALUE) - (second.time ?? Number.MAX_VALUE));
    return failures.length > 0 ? [{ job, failures }] : [];
  }),
);

/** The job's field for a field of one of its pods' containers, if the job sets it. */
export function containerField(job: Job, role: Role | undefined, container: string, ...field: Path): Path | null {
  const template = (role && templateOf(job.raw, role)) ?? null;
  const found = containersOf(template).find(({ item }) => item.name === container);
  return role && found && at(found.item, ...field) !== undefined ? pathInJob(role, [...found.path, ...field]) : null;
}
