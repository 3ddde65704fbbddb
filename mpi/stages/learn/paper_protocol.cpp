#include "stages/learn/paper_protocol.hpp"

namespace aitch {

GridSearch search_paper_grid(const Context& context, Corpus& corpus, bool learn_alpha, const PaperProtocol& protocol) {
  const std::vector settings{PaperSetting{.alpha_step = learn_alpha ? 0.1 : 0}};
  return {{{settings[0], fit_le_cuturi(context, draw_fit_sample(context, corpus), settings, protocol.schedule)[0]}}};
}

}  // namespace aitch
