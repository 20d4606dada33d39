import * as Flags from '@oclif/core/flags';
import { anyNumberOf, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, namespaceFlag, secretsFlag } from '../src/cli/flags.ts';
import { changeFlags } from '../src/cli/flows/changing.ts';
import { runGuard } from '../src/cli/flows/guard.ts';

export default class Guard extends MljobCommand {
  static override id = 'guard';
  static override summary = 'Have the cluster reject jobs that their operator could not decode';
  static override usage = 'KIND';
  static override description = [
    'Have the API server reject jobs that their operator could not decode, and name the field. The guard is a ValidatingAdmissionPolicy and its binding: it needs Kubernetes 1.30, runs no webhook, and survives operator upgrades.',
    'Without --apply or --remove it prints both as YAML and contacts nothing. Undecodable jobs that are already stored can still be fixed, quarantined and deleted. They must be fixed to be restored.',
    'One CEL expression walks each job against a table of the operator\'s types, and on an update only new errors count. --apply waits until a dry-run of a bad job is rejected. It exits 1 if none is after a minute, and says "Not confirmed" if you may not create such jobs. Run it again after upgrading the plugin. Under a guard, `undo` cannot put an invalid value back.',
    "These get through: fields that only an older operator reads; unknown versions and keys; values more than 24 levels deep; a job inside another; updates of only the status or metadata; a stored error that is repeated in another item of its list; a duration over 292 years; and a job past the server's cost limit, at some 3,500 to 6,000 env vars. A wrong value in a recent field is rejected even if an older operator would skip it.",
  ].join('\n\n');
  static override examples = [
    { description: 'Print the policy and its binding', command: 'mpijob' },
    { description: 'Install them, and wait until a bad job is rejected', command: 'mpijob --apply' },
    { description: 'Remove the policy and its binding', command: 'mpijob --remove' },
  ];
  static override args = { kind: anyNumberOf('A kind of job') };
  static override flags = {
    apply: Flags.boolean({ exclusive: ['remove'], description: 'Create or update the guard, for every namespace' }),
    remove: Flags.boolean({ description: 'Delete the guard' }),
    namespace: { ...namespaceFlag.namespace, description: 'Where to send the dry-runs that test the guard' },
    ...changeFlags,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runGuard(await this.invocation(Guard));
  }
}
