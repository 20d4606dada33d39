import { refOf } from '../../kube/metadata.ts';
import { adoptAction } from '../../repair/actions/adopt.ts';
import { findObject } from '../../repair/live/plain-object.ts';
import { usageError } from '../argv.ts';
import { withWorkspace, type ChangeInvocation } from './changing.ts';
import { applyAll, changeBy } from './many-changes.ts';

type AdoptInvocation = ChangeInvocation<{ owner?: string }>;

export function runAdopt({ words, flags, terminal }: AdoptInvocation): Promise<number> {
  const { owner } = flags;
  if (words.length === 0 || !owner) throw usageError('adopt', 'name the objects, and their new owner with --owner');
  const invocation = { words: [], flags, terminal };
  const [kind = '', ...names] = words;
  const named =
    names.length > 0 && words.every((word) => !word.includes('/')) ? names.map((name) => `${kind}/${name}`) : words;
  return withWorkspace(invocation, async (workspace) => {
    const { cluster } = workspace;
    const objects = await Promise.all(
      [...new Set(named)].map((word) => findObject(cluster, cluster.connection.namespace, word)),
    );
    const tasks = objects.map((object) => changeBy(() => adoptAction.plan(workspace, refOf(object.raw), owner)));
    return applyAll(tasks, workspace, invocation);
  });
}
