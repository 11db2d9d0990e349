/** What the page's script draws. It travels as JSON in the `data-chart` attribute of a canvas. */
export type ChartSpec = Treemap | Bars | Area | Scatter;

/** Names are unique within a part. The chart library keeps the key `group` for itself. */
export interface Tile {
  part: string;
  name: string;
  tokens: number;
  unused: boolean;
  /** Its part's place in the palette. */
  colour: number;
}

export interface Treemap {
  kind: 'treemap';
  items: Tile[];
}

export interface Series {
  name: string;
  /** Its place in the palette, where it must look the same in several charts. */
  colour?: number;
  /** One for each label; null where there is none. */
  values: (number | null)[];
  intervals?: ([low: number, high: number] | null)[];
}

export interface Bars {
  kind: 'bars';
  labels: string[];
  series: Series[];
  unit: string;
  horizontal?: boolean;
  stacked?: boolean;
}

/** Series stacked over a count, such as turns. */
export interface Area {
  kind: 'area';
  steps: number[];
  /** What the steps count. */
  axis: string;
  unit: string;
  series: Series[];
  marks: { index: number; sign: string; text: string }[];
}

export interface Scatter {
  kind: 'scatter';
  /** What the tokens are of. */
  axis: string;
  series: { name: string; points: { name: string; tokens: number; calls: number }[] }[];
}
