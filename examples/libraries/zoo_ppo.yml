# train/train_ppo.py's settings for rl-zoo3: one model that bets and plays, on the shaped reward.
#   python -m rl_zoo3.train --algo ppo --env CountingBlackjack-v1 --gym-packages blackjack_env \
#       --conf-file zoo_ppo.yml --eval-freq -1
#   blackjack-rl compare logs/ppo/CountingBlackjack-v1_1 hilo --trust
# rl-zoo3's PPO has no mask, so an illegal action bets the least, declines or stands. Its entropy
# bonus cannot change in a run, so it has one between the script's two.
CountingBlackjack-v1:
  env_kwargs:
    observation: composition
    reward: luck-adjusted
    risk_aversion: 0.00075
  policy: MlpPolicy
  policy_kwargs: "dict(activation_fn=nn.ReLU)"
  n_timesteps: !!float 2e7
  n_envs: 256  # rl-zoo3 steps them one by one, and opens a log for each
  n_steps: 64
  batch_size: 4096
  n_epochs: 1
  gamma: 1.0
  gae_lambda: 0.0
  normalize_advantage: false
  learning_rate: lin_6e-3
  ent_coef: 0.04
