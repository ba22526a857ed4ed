# Written by `rewarderd learn`.
id: nbfisher-v0
credit: {author: Hossein Bakhtiarifar, licence: CC0-1.0}
goal: Hook the fish and reel them in, and keep them away from your line.
screen: [726, 516]
fps: 10

launch:
  command: [xterm, -hold, -fn, 9x15, -geometry, 80x34+0+0, -e, nbfisher]
  packages: [nbsdgames, xterm, xfonts-base]

actions:
  keys: [Up, Down]

values:
  score: {box: [144, 18, 69, 14], samples: score, rises: true, starts_at: 0, not_on: [game_over], hidden_at_ending: 0.27}
reward: [{value: score}]

screens:
  game_over: {picture: game_over/game_over.png, at: [317, 344]}
done: [{screen: game_over}]
settle: 0.25

limits:
  seconds_without_progress: 584

reset:
  relaunch: true
  after_launch: [{wait: 1.07}]
  timeout: 31
