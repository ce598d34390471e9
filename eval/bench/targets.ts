/** A measured figure and its target. */
export interface TargetResult {
  figure: string;
  measured: number;
  target: string;
  met: boolean;
}

export function checkMaximum(figure: string, measured: number | undefined, maximum: number): TargetResult {
  const value = roundFigure(figure, measured);
  return { figure, measured: value, target: `at most ${maximum}`, met: value <= maximum };
}

export function checkMinimum(figure: string, measured: number | undefined, minimum: number): TargetResult {
  const value = roundFigure(figure, measured);
  return { figure, measured: value, target: `at least ${minimum}`, met: value >= minimum };
}

/** NaN if either value was not measured. */
export function computeRatio(numerator: number | undefined, denominator: number | undefined): number {
  return (numerator ?? Number.NaN) / (denominator ?? Number.NaN);
}

function roundFigure(figure: string, measured: number | undefined): number {
  if (measured === undefined || !Number.isFinite(measured))
    throw new Error(`Expected a finite number for "${figure}", got ${measured}.`);
  return Number(measured.toFixed(2));
}
