// The jobs of manifests that are judged as if they were submitted now.
import type { JsonObject } from '../base/json/value.ts';
import { memoize } from '../base/memoize.ts';
import { kindOf, nameOf, namespaceOf } from '../kube/metadata.ts';
import { type Inventory, withMakers } from './inventory.ts';
import type { Job } from './job.ts';

export const isSubmitted = (job: Job, { source }: Inventory): boolean => source.submitted?.has(job.raw) ?? false;

/** In the order of the files, in which kubectl creates them. A maker is judged as its runs would be. */
export const submittedJobs = memoize((inventory: Inventory): Job[] => {
  const { source } = inventory;
  if (!source.submitted) return [];
  const byRaw = new Map(withMakers(inventory).map((job) => [job.raw, job]));
  return [...source.submitted].flatMap((raw) => byRaw.get(raw) ?? []);
});

/** The other objects of the same input, among those that the job can name. */
export const submittedWith = (job: Job, { source }: Inventory): JsonObject[] =>
  [...(source.submitted ?? [])].filter(
    (object) => object !== job.raw && (namespaceOf(object) ?? job.ref.namespace) === job.ref.namespace,
  );

export const isSubmittedWith = (job: Job, kind: string, name: string | undefined, inventory: Inventory): boolean =>
  submittedWith(job, inventory).some((object) => kindOf(object) === kind && nameOf(object) === name);
