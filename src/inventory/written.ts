// Where to find a job as its author wrote it.
import { parseJson } from '../base/json/lossless.ts';
import type { Path } from '../base/json/path.ts';
import { at, deepEqual, isObject, type Json, type JsonObject } from '../base/json/value.ts';
import type { Spelling } from '../base/yaml/spelling.ts';
import * as meta from '../kube/metadata.ts';
import type { Job, Written } from './job.ts';

/** A manifest without a namespace matches by kind and name. */
export function manifestFor(job: JsonObject, manifests: readonly Written[]): Written | undefined {
  const sameName = manifests.filter(
    ({ raw }) =>
      meta.kindOf(raw) === meta.kindOf(job) &&
      meta.groupOf(raw) === meta.groupOf(job) &&
      meta.nameOf(raw) === meta.nameOf(job),
  );
  const inNamespace = (namespace: string | undefined): Written | undefined =>
    sameName.findLast(({ raw }) => meta.namespaceOf(raw) === namespace);
  return inNamespace(meta.namespaceOf(job)) ?? inNamespace(undefined);
}

export function lastApplied(job: JsonObject): Written | undefined {
  const annotation = meta.annotationOf(job, meta.LAST_APPLIED);
  if (annotation === undefined) return undefined;
  let raw: Json;
  try {
    raw = parseJson(annotation);
  } catch {
    return undefined;
  }
  // A job copied from another carries that one's annotation.
  const isOwn = isObject(raw) && meta.nameOf(raw) === meta.nameOf(job) && meta.kindOf(raw) === meta.kindOf(job);
  return isOwn && isObject(raw) ? { raw, from: 'last-applied' } : undefined;
}

/** How this value was typed. A dump spells values as the server does, so only a manifest tells. */
export function spellingAt(job: Job, path: Path, value: Json): Spelling {
  const written = job.stored ? job.written : job;
  const origin = written && deepEqual(at(written.raw, ...path), value) ? written.origin : undefined;
  return Object.assign((...below: Path) => origin?.spelling([...path, ...below]), {
    entries: (...below: Path) => origin?.entries([...path, ...below]),
  });
}
