"""The sources that `methods.md` can cite, by the words that cite them."""

REFERENCES = {
    "Breiman 2001": ("Breiman, L. (2001). Random forests. Machine Learning 45, 5–32."),
    "Clopper and Pearson 1934": (
        "Clopper, C. J. and Pearson, E. S. (1934). The use of confidence or fiducial limits "
        "illustrated in the case of the binomial. Biometrika 26, 404–413."
    ),
    "Cohen 1968": (
        "Cohen, J. (1968). Weighted kappa: nominal scale agreement with provision for scaled "
        "disagreement or partial credit. Psychological Bulletin 70, 213–220."
    ),
    "Cortes and Vapnik 1995": (
        "Cortes, C. and Vapnik, V. (1995). Support-vector networks. Machine Learning 20, 273–297."
    ),
    "Cover and Hart 1967": (
        "Cover, T. and Hart, P. (1967). Nearest neighbor pattern classification. IEEE "
        "Transactions on Information Theory 13, 21–27."
    ),
    "Dalal and Triggs 2005": (
        "Dalal, N. and Triggs, B. (2005). Histograms of oriented gradients for human detection. "
        "IEEE Conference on Computer Vision and Pattern Recognition."
    ),
    "Ding and Peng 2005": (
        "Ding, C. and Peng, H. (2005). Minimum redundancy feature selection from microarray gene "
        "expression data. Journal of Bioinformatics and Computational Biology 3, 185–205."
    ),
    "Guyon et al. 2002": (
        "Guyon, I., Weston, J., Barnhill, S. and Vapnik, V. (2002). Gene selection for cancer "
        "classification using support vector machines. Machine Learning 46, 389–422."
    ),
    "Haralick et al. 1973": (
        "Haralick, R. M., Shanmugam, K. and Dinstein, I. (1973). Textural features for image "
        "classification. IEEE Transactions on Systems, Man, and Cybernetics 3, 610–621."
    ),
    "Holm 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6, 65–70."
    ),
    "Hu 1962": (
        "Hu, M. K. (1962). Visual pattern recognition by moment invariants. IRE Transactions on "
        "Information Theory 8, 179–187."
    ),
    "Huang et al. 2006": (
        "Huang, G.-B., Zhu, Q.-Y. and Siew, C.-K. (2006). Extreme learning machine: theory and "
        "applications. Neurocomputing 70, 489–501."
    ),
    "Huang et al. 2012": (
        "Huang, G.-B., Zhou, H., Ding, X. and Zhang, R. (2012). Extreme learning machine for "
        "regression and multiclass classification. IEEE Transactions on Systems, Man, and "
        "Cybernetics B 42, 513–529."
    ),
    "Kraskov et al. 2004": (
        "Kraskov, A., Stögbauer, H. and Grassberger, P. (2004). Estimating mutual information. "
        "Physical Review E 69, 066138."
    ),
    "Laws 1980": (
        "Laws, K. I. (1980). Textured image segmentation. PhD thesis, University of Southern "
        "California."
    ),
    "Lin 1989": (
        "Lin, L. I. (1989). A concordance correlation coefficient to evaluate reproducibility. "
        "Biometrics 45, 255–268."
    ),
    "Lloyd 1982": (
        "Lloyd, S. P. (1982). Least squares quantization in PCM. IEEE Transactions on Information "
        "Theory 28, 129–137."
    ),
    "Mallat 1989": (
        "Mallat, S. G. (1989). A theory for multiresolution signal decomposition: the wavelet "
        "representation. IEEE Transactions on Pattern Analysis and Machine Intelligence 11, "
        "674–693."
    ),
    "Manjunath and Ma 1996": (
        "Manjunath, B. S. and Ma, W. Y. (1996). Texture features for browsing and retrieval of "
        "image data. IEEE Transactions on Pattern Analysis and Machine Intelligence 18, 837–842."
    ),
    "Nogueira et al. 2018": (
        "Nogueira, S., Sechidis, K. and Brown, G. (2018). On the stability of feature selection "
        "algorithms. Journal of Machine Learning Research 18(174), 1–54."
    ),
    "Ojala et al. 2002": (
        "Ojala, T., Pietikäinen, M. and Mäenpää, T. (2002). Multiresolution gray-scale and "
        "rotation invariant texture classification with local binary patterns. IEEE Transactions "
        "on Pattern Analysis and Machine Intelligence 24, 971–987."
    ),
    "Pedregosa et al. 2011": (
        "Pedregosa, F. et al. (2011). Scikit-learn: machine learning in Python. Journal of "
        "Machine Learning Research 12, 2825–2830."
    ),
    "Perronnin et al. 2010": (
        "Perronnin, F., Sánchez, J. and Mensink, T. (2010). Improving the Fisher kernel for "
        "large-scale image classification. European Conference on Computer Vision."
    ),
    "Prity et al. 2025": (
        "Prity, F. S., Raquib, M., Murad, S. A., Rafi, M. J., Bhuiyan, M. K. and Bairagi, A. K. "
        "(2025). Neural network-based study for rice leaf disease recognition and classification:"
        " a comparative analysis between feature-based model and direct imaging model. "
        "arXiv:2507.02322."
    ),
    "Robnik-Šikonja and Kononenko 2003": (
        "Robnik-Šikonja, M. and Kononenko, I. (2003). Theoretical and empirical analysis of "
        "ReliefF and RReliefF. Machine Learning 53, 23–69."
    ),
    "Schölkopf et al. 1998": (
        "Schölkopf, B., Smola, A. and Müller, K.-R. (1998). Nonlinear component analysis as a "
        "kernel eigenvalue problem. Neural Computation 10, 1299–1319."
    ),
    "Siedlecki and Sklansky 1989": (
        "Siedlecki, W. and Sklansky, J. (1989). A note on genetic algorithms for large-scale "
        "feature selection. Pattern Recognition Letters 10, 335–347."
    ),
    "Stricker and Orengo 1995": (
        "Stricker, M. and Orengo, M. (1995). Similarity of color images. Storage and Retrieval "
        "for Image and Video Databases III, Proceedings of SPIE 2420, 381–392."
    ),
    "Teague 1980": (
        "Teague, M. R. (1980). Image analysis via the general theory of moments. Journal of the "
        "Optical Society of America 70, 920–930."
    ),
    "Tuzel et al. 2006": (
        "Tuzel, O., Porikli, F. and Meer, P. (2006). Region covariance: a fast descriptor for "
        "detection and classification. European Conference on Computer Vision."
    ),
    "van den Berg et al. 2006": (
        "van den Berg, R. A. et al. (2006). Centering, scaling, and transformations: improving "
        "the biological information content of metabolomics data. BMC Genomics 7, 142."
    ),
    "Weszka et al. 1976": (
        "Weszka, J. S., Dyer, C. R. and Rosenfeld, A. (1976). A comparative study of texture "
        "measures for terrain classification. IEEE Transactions on Systems, Man, and Cybernetics "
        "6, 269–285."
    ),
    "Zuiderveld 1994": (
        "Zuiderveld, K. (1994). Contrast limited adaptive histogram equalization. Graphics Gems "
        "IV, 474–485."
    ),
    "Zwanenburg et al. 2016": (
        "Zwanenburg, A., Leger, S., Vallières, M. and Löck, S. (2016). Image biomarker "
        "standardisation initiative. arXiv:1612.07003."
    ),
}
