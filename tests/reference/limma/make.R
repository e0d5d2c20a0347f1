# Simulates log intensities with gaps for the samples of ../voom, and stores limma's results. Run from this folder.
suppressMessages(library(limma))
set.seed(1)
save <- function(x, name) write.table(x, name, sep = "\t", quote = FALSE, row.names = FALSE)

samples <- read.delim("../voom/samples.tsv")
genes <- 80
level <- runif(genes, -1, 12)
noise <- matrix(rnorm(genes * 13, 0, exp(rnorm(genes, -level / 8, 0.4))), genes)
values <- round(level + outer(rnorm(genes) * (runif(genes) < 0.3), 2 * (samples$group == "ill")) + noise, 3)
values[runif(length(values)) < 0.15 * (seq_len(genes) <= 40)] <- NA
values[1, samples$group == "ill"] <- NA # no fold change
values[2, ] <- c(14, 15, rep(NA, 11)) # no variance of its own, and beyond the trend
values[3, samples$batch == "b"] <- NA # one coefficient fewer
values[80, ] <- 3 # constant
dimnames(values) <- list(sprintf("simulated-%02d", 1:genes), samples$sample)
save(data.frame(gene = rownames(values), values), "values.tsv")

designs <- list(plain = ~group, paired = ~ donor + group, covariates = ~ batch + age + group)
results <- lapply(names(designs), function(name) {
  design <- model.matrix(designs[[name]], samples)
  fit <- eBayes(suppressWarnings(lmFit(values, design)), trend = TRUE)
  table <- topTable(fit, coef = ncol(design), n = Inf, sort.by = "none")
  na.omit(data.frame(design = name, gene = rownames(table), signif(table[c("logFC", "t", "P.Value", "adj.P.Val")], 8)))
})
save(do.call(rbind, results), "results.tsv")
writeLines(c(R.version.string, paste("limma", packageVersion("limma"))), "versions.txt")
