import { parseDocuments } from '../files/documents.ts';
import { SyntaxProblem } from '../files/limits.ts';
import { memoize } from '../json/memoize.ts';
import { at, type Json, type JsonObject } from '../json/value.ts';
import type { ResourceName } from '../kinds/kind.ts';
import { resourceId } from '../kinds/registry.ts';
import { refOf, type ObjectRef } from '../objects/metadata.ts';
import type { Evidence } from './evidence.ts';
import type { Job } from './job.ts';

export const CRDS: ResourceName = {
  kind: 'CustomResourceDefinition',
  group: 'apiextensions.k8s.io',
  plural: 'customresourcedefinitions',
};
const CONFIG_MAPS: ResourceName = { kind: 'ConfigMap', group: '', plural: 'configmaps' };

const parsedKeysOf = memoize<JsonObject, Map<string, Json>>(() => new Map());

/** The template that the job's operator merges into its own, if there is one and it can be read. */
export function sharedTemplateOf(job: Job, ask: Evidence['value']): { template: Json; object: ObjectRef } | undefined {
  const shared = job.operator.profile.sharedTemplate;
  if (!shared) return undefined;
  const crd = ask({ type: 'object', resource: CRDS, name: resourceId(job.kind), optional: true });
  const configMap = ask({ type: 'object', resource: CONFIG_MAPS, ...shared.locate(crd) });
  const text = at(configMap, 'data', shared.key);
  if (!configMap || typeof text !== 'string') return undefined;
  const documents = parsedKeysOf(configMap);
  const document = documents.get(shared.key) ?? firstDocument(text);
  documents.set(shared.key, document);
  const template = at(document, ...shared.template);
  return template ? { template, object: refOf(configMap) } : undefined;
}

function firstDocument(text: string): Json {
  const values = parseDocuments(text).map((document) => (document instanceof SyntaxProblem ? null : document.value));
  return values.find((value) => value !== null) ?? null;
}
