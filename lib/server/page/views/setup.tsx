import type { VNode } from 'preact';
import type { SetupItem } from '../../../health/setup-state.ts';
import { capitalizeText } from '../format.ts';
import { Card } from '../components/layout.tsx';
import { Badge, Prose } from '../components/text.tsx';

const ITEM_LABELS: Record<SetupItem['name'], string> = {
  hooks: 'Hooks',
  schedule: 'Nightly run',
  integration: 'Integration',
  model: 'Model',
  learn_between_nights: 'Between nights',
};

export function SetupCard({ items }: { items: SetupItem[] }): VNode {
  return (
    <Card title="Setup is not finished">
      {items.map(({ name, is_done, is_required, description }) => (
        <div key={name} class="gauge">
          <strong>{ITEM_LABELS[name]}</strong>
          <Badge state={is_done ? 'on' : is_required ? 'missing' : 'off'} />
          <p class="muted small">
            <Prose text={capitalizeText(description)} />
          </p>
        </div>
      ))}
      <p class="small">
        In a terminal, <code>dream setup</code> shows what it will change, and asks first.
      </p>
    </Card>
  );
}
