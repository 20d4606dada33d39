import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { runLogs } from '../src/cli/flows/logs.ts';

export default class Logs extends MljobCommand {
  static override id = 'logs';
  static override summary = "Show the logs of all of a job's pods, merged by time";
  static override usage = 'JOB';
  static override description = [
    "Show the logs of all of a job's pods, and of the jobs that it created, merged by time. Each line starts with its pod's role and rank. In a terminal, a line that several ranks write is shown once, with a count; a pipe gets every line.",
    'A log that cannot be read is named on stderr, the others are still shown, and the exit status is 2.',
    'For a schedule or template, the logs are those of its newest run that has pods. The logs of a dump that has no timestamps come one after another.',
  ].join('\n\n');
  static override examples = [
    { description: 'Read the last lines of every rank', command: 'pytorchjob/finetune --tail 20' },
    { description: 'Go straight to the rank that broke the job', command: 'pytorchjob/finetune --culprit' },
    {
      description: 'Follow the workers, through restarts, until the job ends',
      command: 'pytorchjob/finetune -f --role worker',
    },
    {
      description: 'Read a dump of kubectl cluster-info dump',
      command: 'pytorchjob/finetune -R --filename cluster-dump/',
    },
  ];
  static override args = { job: Args.string({ description: 'NAME, KIND/NAME or KIND NAME', multiple: true }) };
  static override flags = {
    namespace: selectionFlags.namespace,
    'all-namespaces': selectionFlags['all-namespaces'],
    kind: selectionFlags.kind,
    follow: Flags.boolean({ char: 'f', description: 'Go on until the job ends, with new and restarted pods too' }),
    culprit: Flags.boolean({ description: 'Only the lines that show which rank broke the job, and why' }),
    role: Flags.string({
      multiple: true,
      helpValue: 'ROLE',
      description: 'Only the pods of this role, such as worker',
    }),
    container: Flags.string({
      char: 'c',
      description: 'Only this container (default: all but the init containers that have succeeded)',
    }),
    tail: Flags.integer({ helpValue: 'LINES', description: 'Only the last lines of each log' }),
    since: Flags.string({ helpValue: 'DURATION', description: 'Only lines newer than this, as in 30s, 5m or 3h' }),
    previous: Flags.boolean({ char: 'p', description: 'The logs from before the last restart of each container' }),
    timestamps: Flags.boolean({ description: 'Show the time of each line' }),
    filename: Flags.string({
      multiple: true,
      helpValue: 'FILE|DIR|-',
      description: 'Read a dump or a snapshot, and contact no cluster',
    }),
    recursive: Flags.boolean({
      char: 'R',
      description: 'With --filename DIR, read its subdirectories, which hold the logs',
    }),
    now: Flags.string({
      helpValue: 'TIME',
      description: 'With --filename, the time at which the dump is judged, and that --since counts back from',
    }),
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runLogs(await this.invocation(Logs));
  }
}
