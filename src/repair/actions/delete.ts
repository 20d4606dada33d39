import { holdingsOf } from '../../analysis/usage/holdings.ts';
import { RejectedError } from '../../base/errors.ts';
import { withValue } from '../../base/json/changes.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { listed } from '../../base/text/phrases.ts';
import { allPodsOf } from '../../inventory/job.ts';
import { OwnerGraph } from '../../inventory/owner-graph.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { JOB_QUEUE } from '../../kinds/queue-registry.ts';
import {
  describeRef,
  finalizersOf,
  isTerminating,
  kindOf,
  nameOf,
  type ObjectRef,
  uidOf,
} from '../../kube/metadata.ts';
import { referencesOf } from '../../kube/references.ts';
import { CLAIMS, PODS } from '../../kube/resources.ts';
import { describeHoldings } from '../../rules/report/holdings.ts';
import type { Propagation, Step } from '../../store/stored-plan.ts';
import type { Action } from '../action.ts';
import { claimWarnings, podSentence, quotaSentence } from '../effects/forecast-text.ts';
import {
  claimForecast,
  deletedWith,
  isRunningPod,
  podForecast,
  quotaForecast,
  quotaGivenUp,
  quotaUntouched,
  withDescendants,
} from '../effects/forecast.ts';
import { templateKindWarning, describeKinds, reversalWarnings, unblockEffect } from '../effects/warnings.ts';
import { childrenIn, childrenOf, graphOf, loosePodsOf, listNamespace } from '../live/children.ts';
import { listIfAllowed, readHoldings, reservationsOf } from '../live/holdings.ts';
import { readObject } from '../live/plain-object.ts';
import { readSettledSubject } from '../live/settled.ts';
import type { Plan } from '../plan.ts';
import { basisOf, unlistedKindsWarning, plainBasisOf } from '../planning/basis.ts';
import { admissionIfQueued, finishesOrphanedWorkloads, needsAdmission } from '../planning/queueing.ts';
import { foreignFinalizersOf } from '../planning/fresh-metadata.ts';
import { UNLISTED_CLAIMS_WARNING } from '../planning/release.ts';
import type { Workspace } from '../workspace.ts';

const PROPAGATIONS = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' } as const;

export interface DeleteOptions {
  cascade?: keyof typeof PROPAGATIONS;
  removeFinalizers?: boolean;
  /** Its owners are gone, and will not create it again. */
  isOrphan?: boolean;
}

export const deleteAction: Action<ObjectRef, DeleteOptions> = {
  name: 'delete',
  plan: planDelete,
  shortcut: { key: 'd', help: 'Delete; in the Quarantine view, discard with its pods', isDestructive: true },
};

async function planDelete(
  workspace: Workspace,
  ref: ObjectRef,
  { cascade, removeFinalizers, isOrphan }: DeleteOptions,
): Promise<Plan> {
  const subject = workspace.registry.of(ref) && (await readSettledSubject(workspace, ref));
  const basis = subject ? basisOf(subject) : plainBasisOf(await readObject(workspace.cluster, ref));
  const [job, raw] = [subject?.job, basis.before];
  // Kubernetes removes this finalizer once no pod uses the PVC:
  // https://kubernetes.io/docs/concepts/storage/persistent-volumes/#storage-object-in-use-protection
  const finalizers = foreignFinalizersOf(raw).filter((name) => name !== 'kubernetes.io/pvc-protection');
  if (removeFinalizers && finalizers.length > 0 && !isTerminating(raw)) {
    throw new RejectedError(
      `${describeRef(ref)} is not stuck terminating, so its finalizers must be left to their controllers`,
      ['Nothing was changed. Run delete without --remove-finalizers first.'],
    );
  }
  // Whoever began an Orphan delete meant the pods to stay, and another policy would overrule them.
  const propagation: Propagation =
    PROPAGATIONS[cascade ?? (finalizersOf(raw).includes('orphan') ? 'orphan' : 'background')];
  const keeps = propagation === 'Orphan';
  const listing = await listNamespace(workspace.cluster, ref.namespace ?? '');
  const loose = job ? loosePodsOf(job) : [];
  const scanned = subject?.context.inventory.graph ?? new OwnerGraph([raw]);
  const holdings = subject && (await readHoldings(workspace.cluster, ref.namespace, scanned, listing.objects));
  const graph = holdings?.graph ?? graphOf(listing);
  const owned = withDescendants(graph, [raw, ...loose]);
  const going = keeps ? [raw] : deletedWith(graph, [raw, ...loose]);
  const shown = (keeps ? owned : going).filter((object) => object !== raw).map((object) => ({ kind: kindOf(object) }));
  const areClaimsListed = !listing.unlisted.includes(CLAIMS.kind);
  const claims = claimForecast(owned, going, areClaimsListed);
  const mayHideClaims = !keeps && ref.kind !== CLAIMS.kind && !areClaimsListed;
  // While a finalizer keeps the job, the garbage collector leaves what it owns.
  const waits = finalizers.length > 0 && !removeFinalizers && propagation !== 'Foreground';
  const isQueued = !!job && !!holdings && needsAdmission(job, holdings);
  const isFinishedByQueue = keeps && isQueued && (await finishesOrphanedWorkloads(workspace.cluster));
  const forecast = job &&
    holdings && {
      pods: podForecast(
        job.podsKnown ? allPodsOf(job) : undefined,
        waits ? 'unknown' : keeps ? 'kept' : 'deleted',
        allPodsOf(job).filter((pod) => isRunningPod(pod) && (going.includes(pod) || !owned.includes(pod))).length,
      ),
      quota: quotaForecast(reservationsOf(holdings, [ref]), (one) => {
        if (waits) return 'unknown';
        return keeps && !(isFinishedByQueue && one.system === JOB_QUEUE.system)
          ? quotaUntouched(one)
          : quotaGivenUp(one);
      }),
      claims,
    };
  const users = ref.kind === CLAIMS.kind ? await podsUsing(workspace, ref) : [];
  const held = `the finalizer ${listed(finalizers)}`;
  const unfinalize: Step = {
    do: 'patch',
    label: `Remove ${held}`,
    changes: [{ path: ['metadata', 'finalizers'], before: finalizersOf(raw) }],
    ifPresent: true,
  };

  const warnings = [
    ...claimWarnings(claims),
    mayHideClaims && UNLISTED_CLAIMS_WARNING,
    users.length > 0 &&
      `The PVC is in use by ${listed(users, 5)}, and stays terminating until no pod uses it. A deletion cannot be cancelled.`,
    finalizers.length > 0 &&
      (removeFinalizers
        ? `The clean-up behind ${held} is skipped. Whatever its controller would have released, in the cluster or outside it, stays behind.`
        : `The object stays terminating until ${held} is removed by its controller.`),
    ...(job ? [...unlistedKindsWarning(job, listing, 'are not shown here'), ...templateKindWarning(job)] : []),
    ...reversalWarnings(isOrphan ? withValue(raw, ['metadata', 'ownerReferences'], undefined) : raw, 'create it again'),
  ];
  return {
    ...basis,
    action: 'delete',
    outcome: 'deleted',
    premises: {
      ...basis.premises,
      kinds: shown.map(({ kind }) => kind).sort(),
      users,
      unlisted: [...listing.unlisted].sort(),
    },
    children: job ? childrenOf(job, listing) : childrenIn(listing, ref),
    descendants: owned.flatMap((object) => uidOf(object) ?? []),
    admission: job && holdings && admissionIfQueued(job, holdings),
    forecast,
    ...(mayHideClaims && { disruption: 'may delete PVCs that you cannot list' }),
    ...(claims.lost.length > 0 && { disruption: `deletes the data in PersistentVolumeClaim ${listed(claims.lost)}` }),
    steps: [
      { do: 'delete', propagation },
      ...(loose.length > 0 && !keeps ? [{ do: 'stop-pods' } as const] : []),
      ...(removeFinalizers && finalizers.length > 0 ? [unfinalize] : []),
    ],
    effects: [
      ...(job && (finalizers.length === 0 || removeFinalizers) ? unblockEffect(job) : []),
      ...(forecast
        ? [
            podSentence(
              forecast.pods,
              keeps ? 'will keep running, with no owner' : `will be deleted${waits ? ' once the job has gone' : ''}`,
            ),
            ...forecast.quota.map(quotaSentence),
          ]
        : plainEffects(raw)),
      ...(shown.length > 0 ? [`${keeps ? 'Left behind' : 'Deleted with it'}: ${describeKinds(shown)}.`] : []),
    ],
    warnings: warnings.filter((warning) => typeof warning === 'string'),
    command: [
      'delete',
      ...jobArguments(ref),
      ...(cascade ? ['--cascade', cascade] : []),
      ...(removeFinalizers ? ['--remove-finalizers'] : []),
    ],
  };
}

function plainEffects(raw: JsonObject): string[] {
  const held = describeHoldings(holdingsOf([raw], new OwnerGraph([])));
  return held.length > 0 ? [`This frees ${listed(held, 6)}.`] : [];
}

async function podsUsing({ cluster }: Workspace, claim: ObjectRef): Promise<string[]> {
  const namespace = claim.namespace ?? undefined;
  const pods = await listIfAllowed(cluster, PODS, { namespace });
  const mounts = (pod: JsonObject): boolean =>
    referencesOf(pod).some(({ resource, name }) => resource === CLAIMS && name === claim.name);
  return (pods ?? []).filter(mounts).map((pod) => `pod ${nameOf(pod)}`);
}
