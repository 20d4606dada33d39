import { isQuarantined } from '../inventory/belongings.ts';
import type { Leftover } from '../inventory/ownership.ts';
import { uniqueBy } from '../json/group.ts';
import { deepEqual } from '../json/value.ts';
import { describeRef, ownersOf, refOf } from '../objects/metadata.ts';
import { planDelete, type DeleteOptions } from './plan-delete.ts';
import { Refusal, type Plan } from './plan.ts';
import type { Workspace } from './workspace.ts';

export async function planLeftoverDelete(
  workspace: Workspace,
  { object, owners }: Leftover,
  options: DeleteOptions,
): Promise<Plan> {
  const ref = refOf(object);
  const plan = await planDelete(workspace, ref, { ...options, isOrphan: true });
  const uids = (raw: typeof object): string[] => ownersOf(raw).map(({ uid }) => uid);
  if (!deepEqual(uids(plan.before), uids(object)) || isQuarantined(plan.before)) {
    throw new Refusal(`the owners of ${describeRef(ref)} have changed since it was found`, [
      'Nothing was changed. Run the command again.',
    ]);
  }
  const names = uniqueBy(
    owners.map(({ resource: { group, kind }, name, uid }) => ({ group, kind, name, uid })),
    ({ group, kind, name }) => `${group} ${kind} ${name}`,
  );
  return {
    ...plan,
    steps: [
      ...(names.length > 0 ? [{ do: 'check-owners', must: 'be-gone', owners: names } as const] : []),
      ...plan.steps,
    ],
    command: [...plan.command, '--orphans'],
  };
}
