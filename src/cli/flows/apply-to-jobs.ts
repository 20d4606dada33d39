import type { Target } from '../../inventory/selection.ts';
import type { ObjectRef } from '../../kube/metadata.ts';
import type { Action } from '../../repair/action.ts';
import { withWorkspace, type ChangeInvocation } from './changing.ts';
import { applyAll, changeBy, type Task } from './many-changes.ts';
import { Targets } from './targets.ts';

/** The whole command for a verb that takes the names of jobs. */
export function applyToJobs<Options>(
  action: Action<ObjectRef, Options>,
  invocation: ChangeInvocation,
  options: Options,
): Promise<number> {
  return withWorkspace(invocation, async (workspace, query) => {
    const targets = new Targets(invocation, workspace, query);
    async function taskFor(target: Target): Promise<Task> {
      const rest = await targets.interrupted(target, action);
      if (rest) return changeBy(() => Promise.resolve(rest));
      const { ref } = await targets.job(target);
      return changeBy(() => action.plan(workspace, ref, options));
    }
    return applyAll(await Promise.all(targets.named(action.name).map(taskFor)), workspace, invocation);
  });
}
