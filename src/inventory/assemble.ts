import { groupBy } from '../base/collections.ts';
import type { KindRegistry } from '../kinds/registry.ts';
import * as meta from '../kube/metadata.ts';
import { embeddedIn, embeddingOf } from './embedded.ts';
import { jobKindOf, podsOf, roleOf } from './job-pods.ts';
import { allPodsOf, ancestorsOf, type Job, type JobPod, type OperatorMatch, type Written } from './job.ts';
import { linkMakers } from './makers.ts';
import { imagesOf, matchByNeighbours, matchOperator } from './operator-match.ts';
import type { OwnerGraph } from './owner-graph.ts';
import type { Source } from './source.ts';
import { lastApplied, manifestFor } from './written.ts';

interface Options extends Pick<Source, 'origins'> {
  registry: KindRegistry;
  podsKnown: boolean;
  manifests?: readonly Written[];
}

const MAX_NESTING = 6;

/** Finds the jobs among the objects, with their pods and their operators. */
export function assembleJobs(graph: OwnerGraph, { registry, origins, podsKnown, manifests = [] }: Options): Job[] {
  const scope = { graph, registry };
  const drafts = graph.objects.flatMap((raw) => {
    const kind = jobKindOf(registry, raw);
    if (!kind) return [];
    const children = graph.childrenOf(raw);
    const pods = podsOf(raw, kind, scope);
    return { raw, kind, children, pods, match: matchOperator(kind, raw, children, pods[0]?.object) };
  });

  // Keyed by the version's first profile. The newest job that shows a sign knows best who serves it today.
  const signs = new Map<unknown, OperatorMatch>();
  const byAge = drafts
    .filter(({ match }) => match.basis)
    .map((draft) => ({ ...draft, time: meta.createdAt(draft.raw) ?? 0 }));
  for (const { kind, match } of byAge.sort((first, second) => first.time - second.time)) {
    signs.set(
      kind.profiles.find(({ version }) => version === match.profile.version),
      match,
    );
  }
  let images: string[] | undefined;
  const readImages = (): string[] => (images ??= imagesOf([...graph.ofKind('Deployment'), ...graph.ofKind('Pod')]));
  const manifestsByName = groupBy(manifests, ({ raw }) => meta.nameOf(raw));

  const jobs = drafts.map(({ raw, kind, children, pods, match }): Job => {
    const operator = matchByNeighbours(match, readImages, signs.get(match.profile));
    const roles = operator.profile.pods.roles(raw, children);
    const stored = meta.uidOf(raw) !== undefined;
    return {
      ...{ raw, kind, operator, roles, stored, children, podsKnown },
      ref: meta.refOf(raw),
      state: 'Pending',
      embedded: embeddedIn(raw, operator.profile, registry),
      pods: pods.map(({ object, via }): JobPod => ({ raw: object, via, role: roleOf(object, raw, kind, roles) })),
      parent: undefined,
      nested: [],
      makers: [],
      runs: [],
      origin: origins?.get(raw),
      written: stored ? (manifestFor(raw, manifestsByName.get(meta.nameOf(raw)) ?? []) ?? lastApplied(raw)) : undefined,
    };
  });
  nest(jobs);
  linkMakers(jobs);
  for (const job of jobs) job.state = job.operator.profile.status.state(job.raw, allPodsOf(job));
  return jobs;
}

/** Owner references can form a cycle, or a chain of any length. Neither is followed. */
function nest(jobs: readonly Job[]): void {
  const byUid = new Map(jobs.filter(({ kind }) => !kind.makes).map((job) => [job.ref.uid, job]));
  const heightOf = (job: Job): number => job.nested.reduce((most, nested) => Math.max(most, 1 + heightOf(nested)), 0);
  for (const job of jobs) {
    const parent = meta.ownersOf(job.raw).flatMap(({ uid }) => byUid.get(uid) ?? [])[0];
    const chain = parent ? [parent, ...ancestorsOf(parent)] : [];
    if (!parent || chain.includes(job) || chain.length + heightOf(job) > MAX_NESTING) continue;
    job.parent = parent;
    const submitted = embeddingOf(job)?.raw;
    job.written ??= submitted && { raw: submitted, from: 'owner' };
    parent.nested.push(job);
  }
}
