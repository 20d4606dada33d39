import { RequestError } from '../cluster/errors.ts';
import { apiVersionAt } from '../cluster/paths.ts';
import { isQuarantined } from '../inventory/belongings.ts';
import { objectWord } from '../inventory/selection.ts';
import type { Change } from '../json/changes.ts';
import { at, listAt, type Json } from '../json/value.ts';
import { findKind } from '../kinds/registry.ts';
import { meetsSelector } from '../objects/label-selector.ts';
import { describeRef, isTerminating, labelsOf, ownersOf, refOf, type ObjectRef } from '../objects/metadata.ts';
import { hasTimeToLive } from '../objects/outcome.ts';
import { ownerNameOf, readOwner } from './owners.ts';
import { findObject, plainBasisOf, readObject, type PlainObject } from './plain-object.ts';
import { Needless, Refusal, type Plan } from './plan.ts';
import type { Workspace } from './workspace.ts';

const LONGEST_CHAIN = 10;
/** Their copies would go into the history, and no rule here finds them. */
const CONFIDENTIAL_KINDS = ['Secret'];

export function ownersChange({ raw }: PlainObject, references: readonly Json[]): Change {
  const path = ['metadata', 'ownerReferences'];
  return { path, before: at(raw, ...path), after: references.length > 0 ? [...references] : undefined };
}

/** `ownerWord` is KIND/NAME. */
export async function planAdopt(workspace: Workspace, ref: ObjectRef, ownerWord: string): Promise<Plan> {
  const { cluster } = workspace;
  const object = await readObject(cluster, ref);
  const found = await findObject(cluster, ref.namespace ?? cluster.connection.namespace, ownerWord);
  const owner = refOf(found.raw);
  if (ownersOf(object.raw).some(({ uid }) => uid === owner.uid))
    throw new Needless(`${describeRef(owner)} already owns ${describeRef(ref)}.`);
  const obstacle = await obstacleTo(workspace, object, found);
  if (obstacle)
    throw new Refusal(`${describeRef(owner)} cannot adopt ${describeRef(ref)}: ${obstacle}`, ['Nothing was changed.']);

  // An owner that cannot be read may well exist, and keeps its reference.
  const gone = await Promise.all(
    ownersOf(object.raw).map((former) =>
      readOwner(cluster, ref.namespace, ownerNameOf(former)).then(
        (live) => !live,
        (error: unknown) => {
          if (error instanceof RequestError) return false;
          throw error;
        },
      ),
    ),
  );
  const kept = listAt(object.raw, 'metadata', 'ownerReferences').filter((_, index) => !gone[index]);
  // An operator takes charge only of what its job controls.
  const controls =
    !!findKind(found.endpoint.group, owner.kind) && !kept.some((other) => at(other, 'controller') === true);
  const { kind, name, uid } = owner;
  const change = ownersChange(object, [
    ...kept,
    { apiVersion: apiVersionAt(found.endpoint), kind, name, uid, ...(controls && { controller: true }) },
  ]);
  const withData = ref.kind === 'PersistentVolumeClaim' ? ', and the data in its volume' : '';
  return {
    ...plainBasisOf(object),
    action: 'adopt',
    outcome: 'edited',
    changes: [change],
    steps: [
      { do: 'check-owners', must: 'exist', owners: [{ group: found.endpoint.group, kind, name, uid: uid ?? '' }] },
      { do: 'patch', label: 'Set the ownerReference', changes: [change] },
    ],
    effects: [controls ? `The operator of ${describeRef(owner)} may now change or replace it.` : 'Nothing restarts.'],
    warnings: [
      `Deleting ${describeRef(owner)} will then delete this ${ref.kind}${withData}${kept.length > 0 ? ', once its other owners are gone too' : ''}.`,
      ...(hasTimeToLive(found.raw) ? ['That job has a time to live, and is deleted by itself after it ends.'] : []),
    ],
    command: ['adopt', objectWord(ref), '--owner', objectWord(owner), ...(ref.namespace ? ['-n', ref.namespace] : [])],
  };
}

async function obstacleTo(
  { cluster }: Workspace,
  object: PlainObject,
  owner: PlainObject,
): Promise<string | undefined> {
  const { uid, namespace, kind } = refOf(object.raw);
  if (CONFIDENTIAL_KINDS.includes(kind))
    return 'every change keeps a copy in the history, which is no place for a Secret';
  if (owner.endpoint.namespaced && !object.endpoint.namespaced)
    return 'an object without a namespace cannot belong to one that has one';
  if (isTerminating(owner.raw)) return 'the owner is being deleted, and would take the object along';
  const state = findKind(owner.endpoint.group, owner.endpoint.kind)?.profiles[0].state(owner.raw, []);
  if (hasTimeToLive(owner.raw) && (state === 'Succeeded' || state === 'Failed'))
    return 'the owner has ended and has a time to live, so it is about to be deleted and would take the object along';
  const selector = state && kind === 'Pod' && at(owner.raw, 'spec', 'selector');
  if (selector && !meetsSelector(selector, labelsOf(object.raw)))
    return "the owner's selector does not match the pod, so its controller would let go of it at once";
  if (isQuarantined(object.raw)) return 'it belongs to a quarantined job, which `restore` brings back';

  let above = [owner.raw];
  for (let steps = 0; steps < LONGEST_CHAIN && above.length > 0; steps++) {
    if (above.some((one) => refOf(one).uid === uid)) return 'the object would come to own itself';
    const read = above
      .flatMap(ownersOf)
      .map((next) => readOwner(cluster, namespace, ownerNameOf(next)).catch(() => undefined));
    above = (await Promise.all(read)).filter((one) => one !== undefined);
  }
  return undefined;
}
