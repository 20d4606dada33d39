// Where the user wrote a field of a job that another job created.
import { startsWith, type Path } from '../../base/json/path.ts';
import { at, isList, type Json } from '../../base/json/value.ts';
import { embeddingOf } from '../../inventory/embedded.ts';
import type { Evidence } from '../../inventory/evidence.ts';
import type { Job } from '../../inventory/job.ts';
import { pathInJob, templateOf } from '../../kinds/shared/templates.ts';
import { refOf, type ObjectRef } from '../../kube/metadata.ts';
import { sharedDocumentOf } from '../diff/shared-template.ts';

export interface Declaration {
  job: Job;
  /** Into the job, or into the document of `declaredIn`. */
  path: Path;
  declaredIn?: { object: ObjectRef; key?: string };
}

/** The same place in another template, whose named list items may have other indexes. It may end early. */
export function follow(path: Path, from: Json | undefined, to: Json | undefined): Path {
  const [step, ...rest] = path;
  if (step === undefined) return [];
  const name = at(from, step, 'name');
  const own = isList(to) && name !== undefined ? to.findIndex((item) => at(item, 'name') === name) : step;
  return at(to, own) === undefined ? [] : [own, ...follow(rest, at(from, step), at(to, own))];
}

/** Undefined if the field is not in a template that the parent handed down. */
export function declarationOf(job: Job, path: Path, ask: Evidence['value']): Declaration | undefined {
  const { parent } = job;
  const role = job.roles.find(({ template, composed }) => !composed && startsWith(path, template));
  const held = embeddingOf(job)?.path ?? [];
  const parentRole =
    role && parent?.roles.find(({ name, template }) => name === role.name && startsWith(template, held));
  if (!parent || !parentRole) return undefined;
  const [field, template] = [path.slice(role.template.length), templateOf(job.raw, role)];
  const own = follow(field, template, templateOf(parent.raw, parentRole));
  // A finding may point at a field that is missing. The rest of its path then exists nowhere.
  const present = follow(field, template, template).length;
  const missing = field.slice(present);
  if (own.length === present) return { job: parent, path: pathInJob(parentRole, [...own, ...missing]) };
  const shared = sharedDocumentOf(parent, ask);
  const place = shared && parent.operator.profile.pods.sharedTemplate?.template(shared.document, parentRole);
  const inShared = place && follow(field, template, at(shared.document, ...place));
  if (!shared || !place || inShared?.length !== present) return undefined;
  const declaredIn = { object: refOf(shared.object), key: shared.key };
  return { job: parent, path: [...place, ...inShared, ...missing], declaredIn };
}
