import type { VNode } from 'preact';

interface TabsProps {
  label: string;
  basePath: string;
  /** Keyed by the path segment after `basePath`. */
  tabLabels: Record<string, string>;
  currentTab: string;
}

export function Tabs({ label, basePath, tabLabels, currentTab }: TabsProps): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {Object.entries(tabLabels).map(([name, tabLabel]) => (
        <a key={name} href={`#${basePath}/${name}`} aria-current={name === currentTab ? 'page' : undefined}>
          {tabLabel}
        </a>
      ))}
    </nav>
  );
}
