# Written by `rewarderd learn`, which did not find q, w and e, the keys that turn a block.
id: blockout2-v0
credit: {author: Jean-Luc Pons, licence: GPL-2.0-or-later}
goal: Drop the blocks into the pit so that they fill its layers.
screen: [800, 600]
fps: 30

launch:
  command: [blockout2]
  max_fps: 64
  packages: [blockout2]

actions:
  keys: [Left, Right, Up, Down, space, Left+space, Right+space, Up+space, Down+space, q, w, e]

values:
  score: {box: [664, 149, 126, 30], samples: score, rises: true, starts_at: 0}
reward: [{value: score}]

screens:
  game_over: {picture: game_over/game_over.png, at: [280, 295]}
done: [{screen: game_over}]
settle: 0.25

limits:
  seconds_without_progress: 120

reset:
  relaunch: true
  after_launch: [{wait: 2.67}, {wait: 4}, {wait: 1.2}, {key: Return, hold: 0.1}, {wait: 1.2}, {key: Return, hold: 0.1}, {wait: 0.27}]
  timeout: 39
