import { decodeJob } from '../inventory/decoding.ts';
import { isFinished } from '../inventory/job.ts';
import { podsIn, suppliedVolumesOf, wholeTemplateOf } from '../inventory/roles.ts';
import { listAt, stringAt } from '../json/value.ts';
import { mountsOf } from '../kinds/pod-validation.ts';
import { itemsAt, pathInJob } from '../kinds/templates.ts';
import { exampleJob } from './examples.ts';
import { inJob } from './placing.ts';
import type { Rule } from './rule.ts';

export const unmountedVolume: Rule = {
  id: 'unmounted-volume',
  category: 'runtime',
  summary: 'A volume that no container mounts.',
  explanation: [
    "What the job writes to the path that was meant goes to the container's own disk, and is lost with the pod. This is a note, since a webhook may add the mount; where there is a pod, it is looked at too.",
  ],
  example: exampleJob({ pod: 'volumes: [{name: checkpoints, emptyDir: {}}]' }),

  check: ({ inventory }) =>
    inventory.running
      .filter((job) => !isFinished(job))
      .flatMap((job) =>
        job.roles.flatMap((role) => {
          const template = wholeTemplateOf(job, role);
          // A misspelt volumeMounts is the finding to make.
          if (!template || listAt(template, 'spec', 'volumes').length === 0 || decodeJob(job).unknown.length > 0)
            return [];
          const mounts = [template, ...podsIn(job, role).slice(0, 1)].flatMap(mountsOf);
          const mounted = new Set([...mounts.map(({ item }) => item.name), ...suppliedVolumesOf(job)]);
          return itemsAt(template, 'spec', 'volumes')
            .filter(({ item }) => !mounted.has(item.name))
            .map(({ item, path }) => ({
              ...inJob(job, pathInJob(role, path)),
              severity: 'info',
              brief: 'A volume is not mounted',
              message: `No container of ${role.name} mounts the volume ${stringAt(item, 'name') ?? ''}.`,
              remedy: 'Add a volumeMount, or remove the volume.',
            }));
        }),
      ),
};
