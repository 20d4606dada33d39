import { groupBy } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { at, type JsonObject, listAt, objectAt } from '../base/json/value.ts';
import { memoize } from '../base/memoize.ts';
import { DumpedLogs } from '../files/dumped-logs.ts';
import type { FileProblem, InputFile } from '../files/input-file.ts';
import { type HasStdin, readFiles } from '../files/read.ts';
import type { Answer, EvidenceSource } from '../inventory/evidence.ts';
import type { Written } from '../inventory/job.ts';
import type { Source } from '../inventory/source.ts';
import type { KindRegistry } from '../kinds/registry.ts';
import { parseLabelSelector } from '../kube/label-selector.ts';
import { groupOf, kindOf, labelsOf, nameOf, namespaceOf, splitApiVersion } from '../kube/metadata.ts';
import { CRDS, PODS, type ResourceName } from '../kube/resources.ts';
import { dumpedLog } from './file-logs.ts';
import { placeOf, sortFiles } from './job-files.ts';

export function sourceOfFiles(
  files: readonly InputFile[],
  problems: readonly FileProblem[],
  now: number,
  logs = new DumpedLogs(),
): Source {
  const { objects, skipped, failures, filesWithoutJobs } = sortFiles(files, problems);
  const values = objects.map(({ value }) => value);
  const byKind = groupBy(values, (object) => `${groupOf(object)}/${kindOf(object)}`);
  return {
    hasCluster: false,
    lacksLogs: logs.isEmpty,
    objects: values,
    ask: fileEvidence(byKind, logs),
    origins: new Map(objects.map((object) => [object.value, object])),
    namespace: undefined,
    now,
    coverage: ({ group, kind }) => (kind === PODS.kind || byKind.has(`${group}/${kind}`) ? 'partial' : 'not-captured'),
    skipped,
    incomplete: failures.length > 0,
    filesWithoutJobs,
  };
}

export async function readManifests(
  paths: readonly string[],
  host: HasStdin,
  registry: KindRegistry,
): Promise<Written[]> {
  const { files, problems } = await readFiles(paths, host);
  const [failure] = sortFiles(files, problems).failures;
  if (failure) throw new UserError(`cannot read --manifest ${placeOf(failure)}: ${failure.reason}`);
  const jobs = manifestsIn(files, registry);
  if (paths.length > 0 && jobs.length === 0) {
    throw new UserError(`--manifest ${paths.join(', ')} holds no job`, [
      'Give the file that the job was created from.',
    ]);
  }
  return jobs;
}

export const manifestsIn = (files: readonly InputFile[], registry: KindRegistry): Written[] =>
  files
    .flatMap((file) => (file.place.patchOf === undefined ? file.objects : []))
    .filter(({ value }) => registry.ofObject(value))
    .map((origin) => ({ raw: origin.value, from: 'manifest', origin }));

const isIn = (object: JsonObject, namespace: string | undefined): boolean =>
  namespace === undefined || (namespaceOf(object) ?? namespace) === namespace;

const byName = memoize((objects: readonly JsonObject[]) => groupBy(objects, nameOf));

/** Answers from the files alone. What they lack may still exist in the cluster. */
function fileEvidence(byKind: ReadonlyMap<string, JsonObject[]>, logs: DumpedLogs): EvidenceSource {
  const ofKind = (group: string, kind: string, namespace?: string): JsonObject[] =>
    (byKind.get(`${group}/${kind}`) ?? []).filter((object) => isIn(object, namespace));
  const named = ({ group, kind }: ResourceName, namespace: string | undefined, name: string): JsonObject | undefined =>
    byName(byKind.get(`${group}/${kind}`) ?? [])
      .get(name)
      ?.findLast((one) => isIn(one, namespace));
  const crds = ofKind(CRDS.group, CRDS.kind);
  const crdOf = (group: string, kind: string): JsonObject | undefined =>
    crds.find((crd) => at(crd, 'spec', 'group') === group && at(crd, 'spec', 'names', 'kind') === kind);
  /** Whether the dump would hold such an object: it has others of the kind, or has CRDs and none for this kind. */
  const covers = ({ group, kind }: ResourceName): boolean =>
    byKind.has(`${group}/${kind}`) || (crds.length > 0 && group.includes('.') && !crdOf(group, kind));

  return (request): Answer => {
    switch (request.type) {
      case 'list': {
        const matches = parseLabelSelector(request.labelSelector ?? '');
        const all = ofKind(request.resource.group, request.resource.kind, request.namespace);
        return { state: 'present', value: request.labelSelector ? all.filter((one) => matches(labelsOf(one))) : all };
      }
      case 'presence': {
        const { resource, namespace, name } = request;
        const value = named(resource, namespace, name);
        return value ? { state: 'present', value } : { state: covers(resource) ? 'absent' : 'unasked' };
      }
      case 'object': {
        const value = named(request.resource, request.namespace, request.name);
        return value ? { state: 'present', value } : { state: 'unreadable', reason: 'it is not in the files' };
      }
      case 'schema': {
        const { group, version } = splitApiVersion(request.apiVersion);
        const crd = crdOf(group, request.kind);
        const served = listAt(crd, 'spec', 'versions').find((entry) => at(entry, 'name') === version);
        if (!at(served, 'schema') || at(crd, 'spec', 'preserveUnknownFields') === true) return { state: 'unasked' };
        return { state: 'present', value: { root: objectAt(served, 'schema', 'openAPIV3Schema'), definitions: {} } };
      }
      case 'log': {
        const pod = logs.isEmpty ? undefined : named(PODS, request.namespace, request.pod);
        return dumpedLog(logs, request, pod);
      }
      default:
        return { state: 'unasked' };
    }
  };
}
