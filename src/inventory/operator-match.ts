import { at, listAt, objectAt, stringAt, type JsonObject } from '../base/json/value.ts';
import type { JobKind, OperatorProfile } from '../kinds/kind.ts';
import { FIELD_MANAGER, managersOf, writesSpec, writesStatus } from '../kube/managed-fields.ts';
import { apiVersionOf, labelOf, ownersOf, splitApiVersion, uidOf } from '../kube/metadata.ts';
import type { OperatorMatch } from './job.ts';

type Sign = [basis: string, shows: (profile: OperatorProfile) => boolean];

/** What a job and its own children say about its operator. */
export function matchOperator(
  kind: JobKind,
  job: JsonObject,
  children: readonly JsonObject[],
  pod: JsonObject | undefined,
): OperatorMatch {
  const writers = managersOf(job);
  // A status that we put back says nothing about the operator.
  const operators = writers.filter((writer) => writesStatus(writer) && writer.manager !== FIELD_MANAGER);
  const uid = uidOf(job);
  // Without a conversion webhook every served version lists the same objects, so the listed one proves nothing.
  const [listed, ...claimed] = [
    apiVersionOf(job),
    ...children
      .slice(0, 1)
      .flatMap((child) => ownersOf(child).flatMap((owner) => (owner.uid === uid ? owner.apiVersion : []))),
    ...[...operators, ...writers.filter(writesSpec).reverse()].map(({ apiVersion }) => apiVersion),
  ].map((apiVersion) => splitApiVersion(apiVersion).version);
  const profilesOf = (version: string | undefined): OperatorProfile[] =>
    kind.profiles.filter((profile) => profile.version === version);
  const version =
    claimed.find((candidate) => profilesOf(candidate).some((profile) => hasShape(job, profile))) ?? listed;
  const candidates = profilesOf(version);
  const [profile] = candidates;
  if (!profile) return { profile: kind.profiles[0], candidates: kind.profiles, basis: undefined, knowsVersion: false };

  const reasons = listAt(job, 'status', 'conditions').map((condition) => stringAt(condition, 'reason') ?? '');
  // Pods of one release may carry its predecessor's labels too, so the first label in the kind's order decides.
  const roleLabel =
    pod &&
    candidates.find(({ detection: { labels } }) => labelOf(pod, labels.role ?? labels.job))?.detection.labels.role;
  return narrow({ profile, candidates, basis: undefined, knowsVersion: true }, [
    [
      "the job's Failed condition",
      ({ decoding: { invalidSpecReason } }) => reasons.some((reason) => invalidSpecReason?.test(reason)),
    ],
    ['the fields that the job uses', ({ detection: { isShownBy } }) => isShownBy?.(job) ?? false],
    ["its pods' labels", ({ detection: { labels } }) => roleLabel !== undefined && labels.role === roleLabel],
    [
      "the job's managedFields",
      ({ detection: { imagePattern } }) => writers.some(({ manager }) => imagePattern?.test(manager)),
    ],
  ]);
}

/** For a job that shows no sign itself: the operator's image if it was read, else what other jobs of its version show. */
export function matchByNeighbours(
  match: OperatorMatch,
  images: () => readonly string[],
  neighbour: OperatorMatch | undefined,
): OperatorMatch {
  if (match.basis !== undefined || match.candidates.length === 1 || !match.knowsVersion) return match;
  return narrow(match, [
    ["the operator's image", ({ detection: { imagePattern } }) => images().some((image) => imagePattern?.test(image))],
    ['other jobs of this kind', (profile) => neighbour?.candidates.includes(profile) ?? false],
  ]);
}

function narrow(initial: OperatorMatch, signs: readonly Sign[]): OperatorMatch {
  return signs.reduce((match, [basis, shows]) => {
    const candidates = match.candidates.filter(shows);
    return candidates[0] ? { ...match, profile: candidates[0], candidates, basis: match.basis ?? basis } : match;
  }, initial);
}

/** A conversion webhook may have reshaped the job since it was written in another version. */
function hasShape(job: JsonObject, profile: OperatorProfile): boolean {
  return profile.pods.roles(job).some(({ template }) => at(job, ...template) !== undefined);
}

export function imagesOf(workloadsAndPods: readonly JsonObject[]): string[] {
  const images = workloadsAndPods.flatMap((object) => {
    const spec = objectAt(at(object, 'spec', 'template') ?? object, 'spec');
    return listAt(spec, 'containers').map((container) => stringAt(container, 'image') ?? '');
  });
  return [...new Set(images)];
}

/** The span of Kubernetes releases whose Pod types the operator may have. */
export function typeLevels({ candidates }: OperatorMatch): { oldest: number; newest: number } {
  return {
    oldest: Math.min(...candidates.map(({ decoding: { kubernetesTypes } }) => kubernetesTypes.oldest)),
    newest: Math.max(...candidates.map(({ decoding: { kubernetesTypes } }) => kubernetesTypes.newest)),
  };
}
