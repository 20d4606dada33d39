// The objects that a job's pods cannot start without.
import { uniqueBy } from '../../base/collections.ts';
import type { Path } from '../../base/json/path.ts';
import { memoize } from '../../base/memoize.ts';
import type { EvidenceRequest } from '../../inventory/evidence.ts';
import type { Context, Inventory } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { type Address, presenceOf, presenceRequests } from '../../inventory/lookup.ts';
import { isOverwritten, podsIn, rolesDue, rolesWithoutPods } from '../../inventory/roles.ts';
import { submittedJobs } from '../../inventory/submitted.ts';
import type { Role } from '../../kinds/kind.ts';
import { pathInJob, templateOf } from '../../kinds/shared/templates.ts';
import { isTerminating } from '../../kube/metadata.ts';
import { phaseOf } from '../../kube/pods.ts';
import { type Reference, referencesOf } from '../../kube/references.ts';
import { SERVICE_ACCOUNTS } from '../../kube/resources.ts';
import { jobsInLine } from '../queues/verdicts.ts';
import { activeJobs } from '../scheduling/waiting.ts';
import { podRejections, rejectionRequests } from './rejections.ts';

export type Wanted = Address & { job: Job; path: Path };

const keyOf = ({ resource, name }: Pick<Reference, 'resource' | 'name'>): string => `${resource.kind} ${name}`;

const schedulesIn = (inventory: Inventory): Job[] =>
  inventory.selected.filter((job) => job.state === 'Scheduled' && job.stored);

const wantedIn = memoize((inventory: Inventory): Wanted[] =>
  [...activeJobs(inventory), ...jobsInLine(inventory), ...submittedJobs(inventory), ...schedulesIn(inventory)].flatMap(
    (job) => uniqueBy([...runtimeOf(job), ...job.roles.flatMap((role) => wantedBy(job, role))], keyOf),
  ),
);

function wantedBy(job: Job, role: Role): Wanted[] {
  const pending = podsIn(job, role).find((pod) => phaseOf(pod) === 'Pending' && !isTerminating(pod));
  // An unknown controller may create what its templates name.
  const due = job.stored ? rolesDue(job) : rolesWithoutPods(job);
  if (!pending && (job.kind.isGeneric || role.onDemand || !due.includes(role))) return [];
  const inPod =
    pending &&
    new Set(
      referencesOf(pending)
        .filter(({ resource }) => resource !== SERVICE_ACCOUNTS)
        .map(keyOf),
    );
  return referencesOf(templateOf(job.raw, role) ?? null)
    .filter((reference) => inPod?.has(keyOf(reference)) ?? !isOverwritten(job, role, reference.path))
    .map((reference) => ({
      ...reference,
      job,
      namespace: job.ref.namespace ?? undefined,
      path: pathInJob(role, reference.path),
    }));
}

function runtimeOf(job: Job): Wanted[] {
  if (job.nested.length > 0 || job.pods.length > 0) return [];
  const { sharedTemplate, requires } = job.operator.profile.pods;
  return [...(sharedTemplate?.locate(job.raw, undefined) ?? []), ...(requires?.(job.raw) ?? [])].flatMap(
    ({ resource, namespace, name, requiredBy }) =>
      requiredBy && name ? { job, resource, namespace, name, path: requiredBy } : [],
  );
}

const absentIn = (context: Context): Wanted[] =>
  wantedIn(context.inventory).filter((wanted) => presenceOf(wanted, context).state === 'absent');

export const hasUncheckedReference = (job: Job, context: Context): boolean =>
  wantedIn(context.inventory).some((one) => one.job === job && presenceOf(one, context).state === 'unreadable');

/** Files only suggest that a service account is absent. The API server's rejection of the pod proves it. */
const mayBeRejected = ({ resource }: Wanted, { inventory }: Context): boolean =>
  resource === SERVICE_ACCOUNTS && !inventory.source.hasCluster;

export const referenceRequests = (context: Context): EvidenceRequest[] => [
  ...presenceRequests(wantedIn(context.inventory), context),
  ...(absentIn(context).some((wanted) => mayBeRejected(wanted, context)) ? rejectionRequests(context) : []),
];

/** Without those that a rejected pod already shows. */
export function missingReferences(context: Context): Wanted[] {
  const absent = absentIn(context);
  const rejections = absent.some((wanted) => mayBeRejected(wanted, context)) ? podRejections(context) : [];
  const rejected = new Set(rejections.filter(({ cause }) => cause.type === 'missing-class').map(({ job }) => job));
  return absent.filter((wanted) => !(mayBeRejected(wanted, context) && rejected.has(wanted.job)));
}
