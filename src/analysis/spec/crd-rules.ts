// What the newest CRD of a kind would reject in a manifest, for when no CRD is at hand.
import { samePath } from '../../base/json/path.ts';
import { at, isObject, type JsonObject } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import { fits } from '../../decode/decoder.ts';
import type { Violation } from '../../decode/schema-check.ts';
import { constraintsOf, requiredKeys } from '../../decode/schema-constraints.ts';
import { fieldIdOf, type TypedValue } from '../../decode/walk.ts';
import { decodeJob, decodingAt, manifestValuesOf } from '../../inventory/decoding.ts';
import { isEmbedded } from '../../inventory/embedded.ts';
import type { Job } from '../../inventory/job.ts';
import { POD_RULES } from '../../kinds/shared/crd-rules.ts';
import { isExtendedResource } from '../../kube/amounts.ts';
import { splitItemsOf } from './problems.ts';

const QUANTITY: JsonObject = { 'x-kubernetes-int-or-string': true };
const NO_RULE: JsonObject = {};
const constraintsFor = memoize(constraintsOf);

export const bundledViolationsOf = (job: Job): Violation[] =>
  job.operator.knowsVersion ? manifestValuesOf(job).flatMap((entry) => violationsAt(job, entry)) : [];

function violationsAt(job: Job, entry: TypedValue): Violation[] {
  const { path, value, type } = entry;
  const { crdRules } = decodingAt(job, path);
  if (!crdRules || !type || value === null || !fits(value, type)) return [];
  if (type.kind === 'struct' && isObject(value)) {
    const missing = requiredKeys(crdRules[type.name] ?? POD_RULES[type.name] ?? NO_RULE).filter(
      (key) => at(value, key) === undefined,
    );
    // A misspelt key, or a stray dash, is the finding to make.
    const isExplained = (): boolean =>
      decodeJob(job).unknown.some((key) => samePath(key.path.slice(0, -1), path)) ||
      splitItemsOf(job).some(({ halves }) => halves.some((half) => samePath(half, path)));
    if (missing.length === 0 || isExplained()) return [];
    return missing.map((key) => ({ is: 'refused', path: [...path, key], value: undefined, demand: 'requires it' }));
  }
  const { placeholder } = job.operator.profile.decoding;
  if (isEmbedded(job, path) && typeof value === 'string' && placeholder?.test(value)) return [];
  // Half a GPU is no better in quotes, and is reported with its template.
  if (type.kind === 'quantity' && isExtendedResource(String(path.at(-1)))) return [];
  const rule = type.kind === 'quantity' ? QUANTITY : (crdRules[fieldIdOf(entry)] ?? NO_RULE);
  const broken = constraintsFor(rule).find(({ allows }) => !allows(value));
  return broken ? [{ is: 'refused', path, value, demand: broken.demand }] : [];
}
