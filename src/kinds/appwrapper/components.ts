// The objects that an AppWrapper holds. Some are jobs of a known kind, and the others name their own pod templates.
import { itemsAt, type Path } from '../../base/json/path.ts';
import { at, isObject, type JsonObject, listAt, stringAt } from '../../base/json/value.ts';
import { apiVersionOf, groupOf, kindOf, nameOf, splitApiVersion } from '../../kube/metadata.ts';
import type { JobKind, Role } from '../kind.ts';
import { InnerJob } from '../shared/inner-job.ts';
import { replicaCount } from '../shared/templates.ts';

export interface Component {
  path: Path;
  raw: JsonObject;
  /** Set if it is a job of a known kind. */
  job: InnerJob | undefined;
  /** For any other object, its pod templates. */
  roles: Role[];
}

/** `template.spec.tasks[0].template`, from the component. */
const stepsOf = (dotted: string): Path =>
  dotted.split(/[.[]/).map((step) => (/^\d+\]$/.test(step) ? Number.parseInt(step) : step));

/** https://github.com/project-codeflare/appwrapper/blob/v1.2.1/pkg/utils/utils.go */
function plainRoles(wrapper: JsonObject, component: Path, raw: JsonObject): Role[] {
  const name = (nameOf(raw) || (stringAt(raw, 'metadata', 'generateName') ?? '')).replace(/-$/, '');
  const type = `${apiVersionOf(raw)} ${kindOf(raw)}`;
  if (type === 'v1 Pod') return [{ name, template: [...component, 'template'], replicas: 1 }];
  if (type === 'apps/v1 Deployment' || type === 'apps/v1 StatefulSet') {
    const template = [...component, 'template', 'spec', 'template'];
    // A StatefulSet adds the volumes of its claims.
    const partial = listAt(raw, 'spec', 'volumeClaimTemplates').length > 0;
    return [{ name, template, partial, replicas: replicaCount(at(raw, 'spec', 'replicas')) }];
  }
  return itemsAt(wrapper, ...component, 'podSets')
    .map(({ item }, index) => ({
      name: index === 0 ? name : `${name}-${index}`,
      template: [...component, ...stepsOf(stringAt(item, 'path') ?? '')],
      replicas: replicaCount(item.replicas),
      partial: true,
      onDemand: true,
    }))
    .filter(({ template }) => isObject(at(wrapper, ...template, 'spec')));
}

export function componentsOf(wrapper: JsonObject, kinds: readonly JobKind[]): Component[] {
  return itemsAt(wrapper, 'spec', 'components').flatMap(({ item: { template: raw }, path: component }) => {
    if (!isObject(raw)) return [];
    const path = [...component, 'template'];
    const profile = kinds
      .find(({ kind, group }) => kind === kindOf(raw) && group === groupOf(raw))
      ?.profiles.find(({ version }) => version === splitApiVersion(apiVersionOf(raw)).version);
    const job = profile && new InnerJob(raw, profile, (inner) => [...path, ...inner]);
    return { path, raw, job, roles: job ? [] : plainRoles(wrapper, component, raw) };
  });
}
