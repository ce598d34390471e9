import { signal } from '@preact/signals';
import { BarController, BarElement, CategoryScale, Chart, Legend, LinearScale, type Plugin, Tooltip } from 'chart.js';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { sumValues } from '../../../base/collections.ts';
import type { RecurrenceTimeline } from '../../../recurrence/timeline.ts';
import { formatCount } from '../../../text/display.ts';
import { formatDay } from '../format.ts';

Chart.register(BarController, BarElement, CategoryScale, Legend, LinearScale, Tooltip);

// A canvas does not inherit CSS colors, so the chart is redrawn when the color scheme changes.
const themeChangeCount = signal(0);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => themeChangeCount.value++);

export function TimelineChart({ timeline, showsTotal }: { timeline: RecurrenceTimeline; showsTotal: boolean }): VNode {
  const { periods, period_days } = timeline;
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const chart = canvas.current && drawChart(canvas.current, timeline);
    return () => chart?.destroy();
  }, [periods, themeChangeCount.value]);
  const hitCount = sumValues(periods.map(({ hits }) => hits));
  const sessionCount = sumValues(periods.map(({ sessions }) => sessions));
  return (
    <figure>
      <div class="chart">
        <canvas ref={canvas} role="img" aria-label="Sessions with and without the mistake, over time" />
      </div>
      <figcaption class="muted small">
        Every session that it applies to, whether it got the learning or not, by{' '}
        {period_days === 1 ? 'day' : 'week from Monday'}.
        {showsTotal && ` ${hitCount} of ${formatCount(sessionCount, 'session')} made the mistake.`}
      </figcaption>
    </figure>
  );
}

function drawChart(canvas: HTMLCanvasElement, { periods, learned_position }: RecurrenceTimeline): Chart {
  Chart.defaults.color = getThemeColor('muted');
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const createDataset = (
    label: string,
    colorName: string,
    data: number[],
  ): Chart<'bar'>['data']['datasets'][number] => ({
    label,
    data,
    backgroundColor: getThemeColor(colorName),
    borderRadius: 2,
    maxBarThickness: 36,
  });
  const axis = { stacked: true, border: { display: false } };
  return new Chart(canvas, {
    type: 'bar',
    data: {
      labels: periods.map(({ day }) => formatDay(`${day}T12:00`)),
      datasets: [
        createDataset(
          'Made the mistake',
          'hit',
          periods.map(({ hits }) => hits),
        ),
        createDataset(
          'Did not',
          'miss',
          periods.map(({ sessions, hits }) => sessions - hits),
        ),
      ],
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      layout: { padding: { top: 20 } },
      interaction: { mode: 'index', intersect: false },
      plugins: { legend: { position: 'bottom', align: 'start', labels: { boxWidth: 10, boxHeight: 10 } } },
      scales: {
        x: { ...axis, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
        y: { ...axis, grid: { color: getThemeColor('line') }, ticks: { precision: 0, maxTicksLimit: 5 } },
      },
    },
    plugins: [createLearnedMarkerPlugin(Math.min(1, Math.max(0, learned_position / periods.length)))],
  });
}

function createLearnedMarkerPlugin(fraction: number): Plugin<'bar'> {
  return {
    id: 'learned',
    afterDatasetsDraw({ ctx, chartArea: { left, width, top, height } }) {
      const x = Math.round(left + width * fraction) - 1;
      ctx.save();
      ctx.fillStyle = getThemeColor('accent');
      ctx.fillRect(x, top - 18, 2, height + 18);
      ctx.font = `600 12px ${Chart.defaults.font.family}`;
      ctx.textAlign = fraction > 0.7 ? 'right' : 'left';
      ctx.fillText(
        fraction === 1 ? 'Learned later →' : fraction === 0 ? '← Learned earlier' : 'Learned',
        x + (fraction > 0.7 ? -6 : 8),
        top - 8,
      );
      ctx.restore();
    },
  };
}

function getThemeColor(colorName: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${colorName}`);
}
