// A week of each coin's sentiment beside its forecast, with types generated from /api/schema.
import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

type Sentiment = components["schemas"]["Sentiment"];
type Forecast = components["schemas"]["Forecast"];

export async function mood(baseUrl: string, key: string, coins: string[]): Promise<string[]> {
  const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
  const query = { coins: coins.join(",") };
  const series = await api.GET("/api/v1/sentiment", { params: { query: { ...query, from: "-7d" } } });
  const forecasts = await api.GET("/api/v1/forecasts", { params: { query } });
  return coins.map((coin) =>
    describe(
      coin,
      rows<Sentiment>(series).filter((row) => row.coin === coin),
      rows<Forecast>(forecasts).find((row) => row.coin === coin),
    ),
  );
}

function describe(coin: string, days: Sentiment[], forecast?: Forecast): string {
  const means = days.map((day) => day.mean?.toFixed(2) ?? "-").join(" ");
  return `${coin}: ${means}${forecast ? `; ${Math.round(forecast.p_up * 100)}% to rise` : ""}`;
}

// A table's reply is JSON, or a string where format=csv was asked for.
function rows<Row>(reply: { data?: { results: Row[] } | string; error?: components["schemas"]["Problem"] }): Row[] {
  if (typeof reply.data !== "object") throw new Error(reply.error?.detail);
  return reply.data.results;
}
