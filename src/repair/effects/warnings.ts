// What a preview says beforehand.
import { groupBy } from '../../base/collections.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { count, listed } from '../../base/text/phrases.ts';
import { isBlocker } from '../../inventory/decoding.ts';
import type { Job } from '../../inventory/job.ts';
import { isScheduleKind } from '../../kinds/shared/schedules.ts';
import { annotationOf, labelOf, LAST_APPLIED, ownersOf } from '../../kube/metadata.ts';
import { gpusHeldBy } from '../../kube/pods.ts';
import { podsHolding } from './forecast-text.ts';

/** `3 pods (holding 8 GPUs)`. */
export const describePods = (pods: readonly JsonObject[]): string => podsHolding(pods.length, gpusHeldBy(pods));

/** `2 Pods and 1 Service`. */
export function describeKinds(objects: readonly { kind: string }[]): string {
  return listed([...groupBy(objects, ({ kind }) => kind)].map(([kind, same]) => count(same.length, kind)).sort(), 12);
}

export function unblockEffect(job: Job): string[] {
  return isBlocker(job) ? [`The job stops blocking ${job.operator.profile.operator}, which needs no restart.`] : [];
}

const GITOPS_TOOLS: [tool: string, mark: (job: JsonObject) => string | undefined][] = [
  [
    'Argo CD',
    (job) => annotationOf(job, 'argocd.argoproj.io/tracking-id') ?? labelOf(job, 'argocd.argoproj.io/instance'),
  ],
  ['Flux', (job) => labelOf(job, 'kustomize.toolkit.fluxcd.io/name') ?? labelOf(job, 'helm.toolkit.fluxcd.io/name')],
  ['Helm', (job) => annotationOf(job, 'meta.helm.sh/release-name')],
];

export const gitOpsToolsOf = (object: JsonObject): string[] =>
  GITOPS_TOOLS.filter(([, mark]) => mark(object)).map(([tool]) => tool);

/** Who may reverse the change. `reversal` completes "… and may …". */
export const reversalWarnings = (object: JsonObject, reversal: string, noun = 'job'): string[] => [
  // A schedule leaves a run alone once it has made it.
  ...ownersOf(object)
    .filter(({ kind }) => !isScheduleKind(kind))
    .map(({ kind, name }) => `${kind} ${name} owns this ${noun}, and may ${reversal}.`),
  ...gitOpsToolsOf(object).map((tool) => `${tool} manages this ${noun}, and may ${reversal}: fix its source too.`),
];

export function applyWarning(job: JsonObject): string[] {
  const advice =
    'Applying the same file again will bring the invalid value back. Fix the file with `kubectl mljob fix -f FILE --write`.';
  return annotationOf(job, LAST_APPLIED) === undefined ? [] : [advice];
}

export function templateKindWarning({ kind }: Job): string[] {
  if (kind.makes?.schedule) return ['No more runs are started on this schedule.'];
  return kind.isTemplate
    ? [`Jobs that refer to this ${kind.kind}, in any namespace that it serves, cannot start without it.`]
    : [];
}
